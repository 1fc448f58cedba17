"""The functions that tie the engine, the passes and the checks together."""

from collections.abc import Mapping
from typing import Any

from passes import engine
from passes._support.errors import Error
from passes.analysis.checks import Checker, check_run, require_fitting
from passes.engine import Pipeline, Registry, Run
from passes.engine.running import refuse_bad_options
from passes.ir import Graph, Level
from passes.plugins import registry


def parse_pipeline(text: str, level: Level, *, known: Registry | None = None) -> Pipeline:
    """Read pipeline text for a graph of this level."""
    return engine.parse_pipeline(text, level, known or registry())


def run(
    graph: Graph,
    pipeline: str | Pipeline,
    *,
    check: bool = False,
    known: Registry | None = None,
    inputs: Mapping[str, Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Run:
    """Apply a pipeline. A pass that fails is the run's `error`; a bad pipeline or option raises.

    With `check`, the input and each step are checked: see the run's `checks` and `findings`.
    `inputs`, `rtol` and `atol` are for the checks, as in `analysis.Checker`.
    """
    if not check and any(each is not None for each in (inputs, rtol, atol)):
        raise Error("Inputs and tolerances are for the checks, which are off. Add --check, or check=True.")
    checker = Checker(inputs, rtol, atol)
    if isinstance(pipeline, str):
        pipeline = parse_pipeline(pipeline, graph.level, known=known)
    result = engine.run_pipeline(graph, pipeline)
    refuse_bad_options(result)
    if inputs is not None:
        require_fitting(inputs, result)
    return check_run(result, checker) if check else result
