"""Another tool as a pass: any function from one ONNX model to another."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from passes._support.errors import Error
from passes.analysis.diff.graph_diff import diff
from passes.engine import Pass, PassFailed, Rewriter, Step
from passes.engine.outcomes import line_of
from passes.files import from_bytes, to_bytes
from passes.ir import Graph

if TYPE_CHECKING:
    from onnx import ModelProto

_WRITTEN = "Written as ONNX"


def onnx_pass(function: Callable[[ModelProto], ModelProto]) -> type[Pass]:
    """A pass named after the function. What the function does to the model arrives as steps."""
    if not inspect.isfunction(function):
        raise Error(f"passes.onnx_pass takes a function from model to model, not {function!r}.")

    def run(self: Pass, edit: Rewriter) -> None:
        import onnx

        written = to_bytes(edit.graph, "model.onnx")
        result = function(onnx.load_from_string(written))
        if not isinstance(result, onnx.ModelProto):
            kind = "None" if result is None else f"a {type(result).__name__}"
            raise PassFailed(f"{function.__name__} must return an onnx.ModelProto, and returned {kind}")
        changed = from_bytes(result.SerializeToString(), f"the result of {function.__name__}")
        steps = _steps(edit.graph, from_bytes(written, "model.onnx"), changed)
        edit.adopt(replace(step, source=line_of(function)) for step in steps)

    members = {
        "__module__": function.__module__,
        "__doc__": function.__doc__ or "Runs another tool on the graph as an ONNX model.",
        "name": function.__name__.replace("_", "-"),
        "run": run,
    }
    return type(function.__name__, (Pass,), members)


def _steps(graph: Graph, written: Graph, changed: Graph) -> tuple[Step, ...]:
    """ONNX spells some of our ops otherwise. That is a step of its own, so that the tool is not blamed."""
    if not (writing := diff(graph, written).as_stage("")).steps:
        return diff(graph, changed).steps
    if not (steps := diff(writing.after, changed).steps):
        return ()
    reason = f"The tool gets the graph as an ONNX model, which spells it otherwise: {writing.steps[0].title}."
    return replace(writing.steps[0], title=_WRITTEN, kind=_WRITTEN, reason=reason, phases=()), *steps
