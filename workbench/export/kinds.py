"""The kinds of export, by the ending of the file's name."""

import gzip
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import passes
from passes import analysis
from workbench.documents import workspace
from workbench.export import offline_page, svg
from workbench.export.command import command_line
from workbench.export.privacy import shared_source, shared_workspace
from workbench.resolver import Resolver
from workbench.runtime.background import synchronously
from workbench.state import value_tasks
from workbench.state.page_state import PageState
from workbench.state.recorded import in_one_step

_MOST_RECORDED_STEPS = 1_000
"""If the files of a page are more steps apart, it shows each file's difference as one."""


@dataclass(frozen=True)
class ExportRequest:
    resolver: Resolver
    state: PageState
    theme: str = "light"


def _page(request: ExportRequest) -> bytes:
    state = request.state
    source = shared_source(state)
    if sum(len(each.steps) for each in state.timeline.stages() if not each.group) > _MOST_RECORDED_STEPS:
        source = replace(source, recorded=tuple(map(in_one_step, source.recorded)))
    resolve = partial(request.resolver.resolve_in, source)
    with synchronously():
        return offline_page.write(resolve, resolve(state.address.changed(node=None))).encode()


def _graph(name: str, request: ExportRequest) -> bytes:
    return passes.to_bytes(passes.for_sharing(request.state.pair.after), name)


def _inputs(request: ExportRequest) -> bytes:
    if request.state.pair.before.level == "kernel":
        raise passes.Error("Only the inputs of an operator graph can be saved, and this is a kernel graph.")
    file = io.BytesIO()
    passes.save_inputs(value_tasks.compared(request.state, lambda found: found.inputs), file)
    return file.getvalue()


def _excerpt(request: ExportRequest) -> bytes:
    state = request.state
    if (step := state.pair.step) is None or state.pair.holder:
        raise passes.Error("A .zip holds one step of an operator graph, cut out. Go to a step first.")
    whole = request.resolver.resolve(state.address.changed(at=replace(state.position, phase=None)))
    return value_tasks.compared(whole, lambda found: analysis.cut_out(step, found)).to_zip()


WRITERS: dict[str, Callable[[ExportRequest], bytes]] = {
    "html": _page,
    "svg": lambda request: svg.draw(request.state, request.theme).encode(),
    "workspace": lambda request: workspace.write(shared_workspace(request.state, request.resolver.resolve)),
    "json": partial(_graph, "graph.json"),
    "txt": partial(_graph, "graph.txt"),
    # A model must stay whole to run, so nothing is left out of it.
    "onnx": lambda request: passes.to_bytes(request.state.pair.after, "model.onnx"),
    "npz": _inputs,
    "zip": _excerpt,
    "sh": lambda request: f"{command_line(request.resolver, request.state)}\n".encode(errors="replace"),
}
_ALIASES = {"htm": "html"}


def ending_of(name: str) -> str:
    """A key of `WRITERS`. The name may go on with ``.gz``."""
    parts = name.lower().removesuffix(".gz").removesuffix(".json" if ".workspace." in name.lower() else "")
    _, dot, ending = parts.rpartition(".")
    ending = _ALIASES.get(ending, ending)
    if ending == "png":
        raise passes.Error("A PNG needs a browser. Use the page's Export menu, or export an .svg.")
    if not dot or ending not in WRITERS:
        endings = ", ".join(f".{each}" for each in WRITERS)
        raise passes.Error(f"Cannot tell what to write to {name!r}. The name must end in one of {endings}.")
    return ending


def export(name: str, request: ExportRequest) -> bytes:
    """The content of a file of this name."""
    content = WRITERS[ending_of(name)](request)
    return gzip.compress(content, mtime=0) if name.lower().endswith(".gz") else content
