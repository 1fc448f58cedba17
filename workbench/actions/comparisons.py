"""The actions that open picked files, and that compare two graphs or two pipelines."""

import passes
from passes._support.errors import within
from workbench.actions.table import ActionRequest, ActionTable
from workbench.runtime.jobs import report
from workbench.sources import picked, pipelines
from workbench.sources.comparisons import comparing, graph_address, two_sides
from workbench.sources.series import series
from workbench.sources.uploads import name_of
from workbench.state.address import Address

ACTIONS = ActionTable()
_SETTINGS = ("diff", "bookkeeping", "inputs", "rtol", "atol", "trial")


@ACTIONS.add("compare")
def _compare(request: ActionRequest) -> Address:
    """The graph on show against the one that the arguments name. Of two stages, the earlier goes left."""
    arguments = request.arguments
    if "uploads" in arguments:
        arguments = {"upload": _only(_gathered(request))}
    here, other = graph_address(request.state), Address().changed(**arguments)
    stages = request.state.timeline.source.own_addresses
    if here in stages and other in stages and stages.index(other) < stages.index(here):
        here, other = other, here
    return _keeping_settings(request, comparing(here, other))


@ACTIONS.add("swap")
def _swap(request: ActionRequest) -> Address:
    """Passes that follow the comparison stay, and now run on the other graph."""
    state = request.state
    if (sides := two_sides(state)) is None:
        raise passes.Error("Only two graphs that are compared can be swapped.")
    return _keeping_settings(request, comparing(*reversed(sides))).changed(
        p=str(state.timeline.pipeline) or None
    )


def _keeping_settings(request: ActionRequest, address: Address) -> Address:
    """How graphs are compared does not depend on which they are."""
    now = request.state.address
    return address.with_preferences_of(now).changed(**{key: now.query.get(key) for key in _SETTINGS})


@ACTIONS.add("open-uploads")
def _open_uploads(request: ActionRequest) -> Address:
    """What was picked or dropped together. Two graphs are compared, and more are a timeline."""
    sides = [Address({"upload": key}) for key in _gathered(request)]
    opened = sides[0] if len(sides) == 1 else comparing(*sides) if len(sides) == 2 else series(sides)
    return opened.with_preferences_of(request.state.address)


def _gathered(request: ActionRequest) -> list[str]:
    """The argument `uploads` holds a key to a line."""
    if not request.text("uploads"):
        raise passes.Error("There is nothing to open.")
    report("Sorting the files")
    return picked.gather(request.resolver.uploads, request.text("uploads").split("\n"))


def _only(keys: list[str]) -> str:
    if len(keys) > 1 or name_of(keys[0]) == picked.LOOSE_FILES:
        raise passes.Error("Pick one graph to compare with, and its side files if it has any.")
    return keys[0]


@ACTIONS.add("compare-uploads")
def _compare_uploads(request: ActionRequest) -> Address:
    return comparing(*(Address({"upload": request.text(side)}) for side in ("before", "after")))


@ACTIONS.add("compare-pipelines")
def _compare_pipelines(request: ActionRequest) -> Address:
    state, parsed = request.state, {}
    for side in pipelines.SIDES:
        with within(f"On the {side}"):
            parsed[side] = state.parse_pipeline(request.text(side))
    # Without a tab, the comparison opens on its summary.
    return pipelines.comparing(state.address, **parsed).with_preferences_of(state.address).changed(tab=None)
