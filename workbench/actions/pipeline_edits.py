"""The actions that edit the pipeline. A pass is addressed by its group and its place in that group."""

import json
import re
from dataclasses import replace
from typing import Any

import passes
from passes import Pass, Pipeline
from passes._support.errors import PipelineError
from workbench.actions.table import ActionRequest, ActionTable
from workbench.state.address import Address, Position
from workbench.state.keys import Lifetime

ACTIONS = ActionTable()

INFERENCE = "infer-symbolic"
SET_SIZES = "set-sizes"
HINT_FIELD, OPTION_FIELD, SIZE_FIELD = "hint:", "option:", "size:"
"""The name of a form's field starts so, and ends with its symbol or its option."""

_Groups = list[tuple[Pass, ...]]


def _parsed(request: ActionRequest, text: str) -> _Groups:
    return list(request.state.parse_pipeline(text).groups)


def _address(request: ActionRequest, groups: _Groups, show: int | None = None) -> Address:
    """With `show`, go to the first step of that group; otherwise stay in place.

    A form of options closes, since its pass may have moved. The pipeline's text stays open.
    """
    state = request.state
    position = state.position if show is None else Position(len(state.timeline.source.recorded) + show, 0)
    address = state.address if state.address.get("edit") == "text" else state.address.without(Lifetime.FORM)
    return address.changed(p=Pipeline(tuple(groups)), at=position)


def _target(request: ActionRequest) -> tuple[_Groups, int, int]:
    groups = list(request.state.timeline.pipeline.groups)
    group, member = request.number("group"), request.number("member")
    if not (0 <= group < len(groups) and 0 <= member < len(groups[group])):
        raise passes.Error("That pass is no longer in the pipeline.")
    return groups, group, member


def _replaced(request: ActionRequest, *by: Pass) -> Address:
    groups, group, member = _target(request)
    groups[group] = (*groups[group][:member], *by, *groups[group][member + 1 :])
    return _address(request, [each for each in groups if each])


def _from_form(request: ActionRequest) -> _Groups:
    """The pass that a form describes."""
    lists = {each.name for each in _options(request) if each.is_list}
    words = []
    for name, typed in request.fields(OPTION_FIELD).items():
        if typed:
            items = typed.strip("[]").replace(",", " ").split() if name in lists else [typed]
            words.append(f"{name}={','.join(map(_quoted, items))}")
    text = f"{request.text('name')}{{{' '.join(words)}}}"
    try:
        return _parsed(request, f"kernels({text})" if request.arguments.get("in_kernels") else text)
    except PipelineError as error:
        raise passes.Error(error.cause) from None  # Its column is in text that the user never saw.


def _options(request: ActionRequest) -> list[passes.Option]:
    level = "kernel" if request.arguments.get("in_kernels") else request.state.timeline.input.level
    found = request.state.registry.find(request.text("name"), level)
    return [] if isinstance(found, passes.Preset) else passes.options_of(found)


def _quoted(word: str) -> str:
    return json.dumps(word, ensure_ascii=False)


@ACTIONS.add("set-pipeline")
def _set_pipeline(request: ActionRequest) -> Address:
    address = _address(request, _parsed(request, request.text("text"))).without(Lifetime.FORM)
    # With no pipeline running, the form started from the text that was set aside.
    return address if request.state.timeline.pipeline.groups else address.changed(aside=None)


@ACTIONS.add("swap-pipelines")
def _swap_pipelines(request: ActionRequest) -> Address:
    """Run the pipeline that was set aside, and set aside the one that runs."""
    state = request.state
    groups = _parsed(request, state.address.get("aside"))
    return _address(request, groups).changed(aside=str(state.timeline.pipeline) or None)


@ACTIONS.add("add-pass")
def _add(request: ActionRequest) -> Address:
    groups = list(request.state.timeline.pipeline.groups)
    return _address(request, groups + _from_form(request), show=len(groups))


@ACTIONS.add("configure-pass")
def _configure(request: ActionRequest) -> Address:
    return _replaced(request, *_from_form(request)[0])


@ACTIONS.add("remove-pass")
def _remove(request: ActionRequest) -> Address:
    return _replaced(request)


@ACTIONS.add("switch-pass")
def _switch(request: ActionRequest) -> Address:
    """Flip ``enabled``, or ``corrected``."""
    groups, group, member = _target(request)
    old = groups[group][member]
    if request.text("option") == "corrected":
        return _replaced(request, replace(old, corrected=not old.corrected))
    return _replaced(request, replace(old, enabled=not old.enabled))


@ACTIONS.add("move-pass")
def _move(request: ActionRequest) -> Address:
    """Swap with the neighbour within a shared walk, or where there is none, as a whole group."""
    groups, group, member = _target(request)
    by = 1 if request.number("by") > 0 else -1
    members = list(groups[group])
    if 0 <= member + by < len(members):
        members[member], members[member + by] = members[member + by], members[member]
        groups[group] = tuple(members)
    elif 0 <= group + by < len(groups):
        groups[group], groups[group + by] = groups[group + by], groups[group]
        group += by
    return _address(request, groups, show=group)


@ACTIONS.add("insert-passes")
def _insert(request: ActionRequest) -> Address:
    """Put pipeline text before a group, and go to the first step of the group `show`."""
    groups, at = list(request.state.timeline.pipeline.groups), request.number("group")
    if not 0 <= at <= len(groups):
        raise passes.Error("That place is no longer in the pipeline.")
    groups[at:at] = _parsed(request, request.text("text"))
    return _address(request, groups, show=request.number("show"))


def _typed_numbers(request: ActionRequest, prefix: str) -> dict[str, str]:
    typed = request.fields(prefix)
    for symbol, text in typed.items():
        if not re.fullmatch(r"(-?\d+)?", text):
            raise passes.Error(f"The {prefix[:-1]} for {symbol} must be a whole number, not {text!r}.")
    return typed


@ACTIONS.add("fix-sizes")
def _fix_sizes(request: ActionRequest) -> Address:
    """The sizes go first in the pipeline, in place of earlier ones. Empty fields leave dims dynamic."""
    typed = _typed_numbers(request, SIZE_FIELD)
    groups = [each for each in request.state.timeline.pipeline.groups if each[0].name != SET_SIZES]
    if not (sizes := [_quoted(f"{name}={text}") for name, text in typed.items() if text]):
        return _address(request, groups, show=0)
    if not any(each.name in (INFERENCE, "infer-shape") for group in groups for each in group):
        groups = _parsed(request, "infer-shape") + groups
    return _address(request, _parsed(request, f"{SET_SIZES}{{sizes={','.join(sizes)}}}") + groups, show=0)


@ACTIONS.add("set-hints")
def _set_hints(request: ActionRequest) -> Address:
    typed = _typed_numbers(request, HINT_FIELD)
    groups = tuple(
        tuple(_with_hints(each, typed) if each.name == INFERENCE else each for each in group)
        for group in request.state.timeline.pipeline.groups
    )
    return request.state.address.changed(p=Pipeline(groups))


def _with_hints(inference: Pass, typed: dict[str, str]) -> Pass:
    """The hints of symbols that the form does not list stay. An empty field drops its hint."""
    kept = [each for each in getattr(inference, "hints", ()) if each.rpartition("=")[0] not in typed]
    options: dict[str, Any] = {"hints": (*(f"{name}={text}" for name, text in typed.items() if text), *kept)}
    return replace(inference, **options)
