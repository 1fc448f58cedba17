"""Run Graphviz dot. As a script it reads a JSON request and prints one line of JSON for each graph.

It imports nothing of the project, so that a child process starts quickly.
"""

import faulthandler
import json
import sys

import pygraphviz

POINTS_PER_INCH = 72


def run_dot(source: str) -> list[float]:
    """The x of each node of a graph in the DOT language, whose nodes are named 0, 1, 2 and so on."""
    graph = pygraphviz.AGraph(string=source)
    try:
        lines = graph.draw(format="plain", prog="dot").splitlines()
    finally:
        graph.close()
    fields = (line.split() for line in lines if line.startswith(b"node "))
    xs = {int(name): round(float(x) * POINTS_PER_INCH) for _, name, x, *_ in fields}
    return [xs[node] for node in range(len(xs))]


def main() -> None:
    request = json.load(sys.stdin)
    # This watchdog works while dot holds the interpreter, and ends a child whose parent has gone.
    faulthandler.dump_traceback_later(request["seconds"], exit=True)
    for source in request["sources"]:
        print(json.dumps(run_dot(source)), flush=True)


if __name__ == "__main__":
    main()
