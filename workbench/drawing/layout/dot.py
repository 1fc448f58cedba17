"""Have Graphviz dot arrange pieces from left to right, within a time limit."""

import atexit
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from workbench.drawing.layout import dot_worker
from workbench.drawing.layout.pieces import PieceGraph
from workbench.drawing.layout.simple import arrange_simply, is_untangled

# Dot cannot be interrupted and blocks every thread, so only work that is quicker than starting a child stays
# here. Its time grows faster than a piece does, hence two limits.
IN_PROCESS_LINKS, IN_PROCESS_LINKS_PER_PIECE = 600, 200
# Dot's time grows with the square of a row's length; on longer rows it would only run out the clock.
LONGEST_ROW = 800
# From this length on, dot is only asked if the simple arrangement has something to untangle.
LONG_ROW = 100
# Dot's least gap between nodes; it is taken out of the margins that the vertices already have.
DOT_GAP = 2

_POLL_SECONDS = 0.05
_RESULT_LINE = re.compile(rb"\[[-0-9, ]+\]\r?")
# Graphviz keeps global state.
_graphviz_lock = threading.Lock()


def arrange_with_dot(
    graphs: Collection[PieceGraph], seconds: float, checkpoint: Callable[[], None]
) -> dict[PieceGraph, list[float]]:
    """The x of each vertex, for as many graphs as dot finishes before time is up or it crashes."""
    if seconds <= 0:
        return {}
    feasible = [graph for graph in graphs if max(map(len, graph.rows)) <= LONGEST_ROW]
    wide = {graph: arrange_simply(graph) for graph in feasible if max(map(len, graph.rows)) >= LONG_ROW}
    done = {graph: xs for graph, xs in wide.items() if is_untangled(graph, xs)}
    # Smallest first, so that one hard piece does not cost the others their turn.
    queue = sorted((graph for graph in feasible if graph not in done), key=lambda graph: len(graph.links))
    sources = [_dot_source(graph) for graph in queue]
    links = [len(graph.links) for graph in queue]
    if sum(links) <= IN_PROCESS_LINKS and max(links, default=0) <= IN_PROCESS_LINKS_PER_PIECE:
        with _graphviz_lock:
            results = [dot_worker.run_dot(source) for source in sources]
    else:
        results = _run_in_child(sources, seconds, checkpoint)
    return done | dict(zip(queue, results, strict=False))


def _dot_source(graph: PieceGraph) -> str:
    inch = dot_worker.POINTS_PER_INCH
    lines = [
        f"digraph {{ splines=none; nodesep={DOT_GAP / inch:.4f};",
        'node [shape=box, fixedsize=true, label=""];',
        *(f"{vertex} [width={(width - DOT_GAP) / inch:.4f}];" for vertex, width in enumerate(graph.widths)),
        *(f"{vertex} [ordering=in];" for vertex in graph.port_ordered),
        *(f"{upper} -> {lower} [weight={weight}];" for upper, lower, weight in graph.links),
        # A piece may be connected only through its neighbours; its end rows hold it together.
        *(f"{{ rank=same; {' '.join(map(str, row))} }}" for row in (graph.rows[0], graph.rows[-1])),
        "}",
    ]
    return "\n".join(lines)


def _run_in_child(
    sources: Sequence[str], seconds: float, checkpoint: Callable[[], None]
) -> list[list[float]]:
    """Run the worker as a plain script: `multiprocessing` would import the main module again."""
    # -P keeps the worker's folder off the import path.
    command = [sys.executable, "-P", dot_worker.__file__]
    try:
        # A file, because `communicate` sends no more input once it has timed out.
        with tempfile.TemporaryFile("w+") as request:
            json.dump({"sources": sources, "seconds": seconds}, request)
            request.seek(0)
            child = subprocess.Popen(command, stdin=request, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        return []
    *whole_lines, _ = _output(child, time.monotonic() + seconds, checkpoint).split(b"\n")
    # Start-up hooks of the interpreter may print lines of their own.
    return [json.loads(line) for line in whole_lines if _RESULT_LINE.fullmatch(line)]


def _output(child: subprocess.Popen[bytes], deadline: float, checkpoint: Callable[[], None]) -> bytes:
    """What it has written when it ends, or by the deadline."""
    # The server's threads are not unwound when it stops, and the child must not outlive it.
    atexit.register(child.kill)
    with child:
        try:
            while time.monotonic() < deadline:
                checkpoint()
                with suppress(subprocess.TimeoutExpired):
                    return child.communicate(timeout=_POLL_SECONDS)[0]
        finally:
            child.kill()
            atexit.unregister(child.kill)
        return child.communicate()[0]
