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
from workbench.drawing.layout.pieces import Outline

# Dot cannot be interrupted and blocks every thread, so only work of a few milliseconds stays here.
IN_PROCESS_LINKS = 80
# Dot's time grows with the square of a row's length; on longer rows it would only run out the clock.
LONGEST_ROW = 800
# Dot's least gap between nodes; it is taken out of the margins that the slots already have.
DOT_GAP = 2

_POLL_SECONDS = 0.05
_ANSWER = re.compile(rb"\[[-0-9, ]+\]\r?")
# Graphviz keeps global state.
_graphviz_lock = threading.Lock()


def arrange_with_dot(
    outlines: Collection[Outline], seconds: float, carry_on: Callable[[], None]
) -> dict[Outline, list[float]]:
    """The x of each slot, for as many outlines as dot finishes before time is up or it crashes."""
    if seconds <= 0:
        return {}
    feasible = (outline for outline in outlines if max(map(len, outline.rows)) <= LONGEST_ROW)
    # Smallest first, so that one hard piece does not cost the others their turn.
    queue = sorted(feasible, key=lambda outline: len(outline.links))
    sources = [_dot_source(outline) for outline in queue]
    if sum(len(outline.links) for outline in queue) <= IN_PROCESS_LINKS:
        with _graphviz_lock:
            answers = [dot_worker.run_dot(source) for source in sources]
    else:
        answers = _run_in_child(sources, seconds, carry_on)
    return dict(zip(queue, answers, strict=False))


def _dot_source(outline: Outline) -> str:
    inch = dot_worker.POINTS_PER_INCH
    lines = [
        f"digraph {{ splines=none; nodesep={DOT_GAP / inch:.4f};",
        'node [shape=box, fixedsize=true, label=""];',
        *(f"{slot} [width={(width - DOT_GAP) / inch:.4f}];" for slot, width in enumerate(outline.widths)),
        *(f"{slot} [ordering=in];" for slot in outline.port_ordered),
        *(f"{upper} -> {lower} [weight={weight}];" for upper, lower, weight in outline.links),
        # A piece may be connected only through its neighbours; its end rows hold it together.
        *(f"{{ rank=same; {' '.join(map(str, row))} }}" for row in (outline.rows[0], outline.rows[-1])),
        "}",
    ]
    return "\n".join(lines)


def _run_in_child(sources: Sequence[str], seconds: float, carry_on: Callable[[], None]) -> list[list[float]]:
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
    *whole_lines, _ = _output(child, time.monotonic() + seconds, carry_on).split(b"\n")
    # Start-up hooks of the interpreter may print lines of their own.
    return [json.loads(line) for line in whole_lines if _ANSWER.fullmatch(line)]


def _output(child: subprocess.Popen[bytes], deadline: float, carry_on: Callable[[], None]) -> bytes:
    """What it has written when it ends, or by the deadline."""
    # The server's threads are not unwound when it stops, and the child must not outlive it.
    atexit.register(child.kill)
    with child:
        try:
            while time.monotonic() < deadline:
                carry_on()
                with suppress(subprocess.TimeoutExpired):
                    return child.communicate(timeout=_POLL_SECONDS)[0]
        finally:
            child.kill()
            atexit.unregister(child.kill)
        return child.communicate()[0]
