"""The functions that tie the engine, the passes and the checks together."""

from passes import engine
from passes.analysis.checks import check_run
from passes.engine import Pipeline, Registry, Run
from passes.engine.running import refuse_bad_options
from passes.ir import Graph, Level
from passes.plugins import registry


def parse_pipeline(text: str, level: Level, *, known: Registry | None = None) -> Pipeline:
    """Read pipeline text for a graph of this level."""
    return engine.parse_pipeline(text, level, known or registry())


def run(graph: Graph, pipeline: str | Pipeline, *, check: bool = False, known: Registry | None = None) -> Run:
    """Apply a pipeline. A pass that fails is the run's `error`; a bad pipeline or option raises.

    With `check`, the input and each step are checked: see the run's `checks` and `findings`.
    """
    if isinstance(pipeline, str):
        pipeline = parse_pipeline(pipeline, graph.level, known=known)
    result = engine.run_pipeline(graph, pipeline)
    refuse_bad_options(result)
    return check_run(result) if check else result
