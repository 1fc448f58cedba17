"""Recorded answers of the original's compiled passes, and how a run is held against one.

Each line of the file has a `name`, a `pipeline`, a `graph`, and the original's `result` or `fails`.
`departure` marks a case in which a pass differs on purpose, and `unsorted` one whose result shows that the
original kept the order of the nodes instead of sorting them. docs/original.md has the method.
"""

import json
import lzma
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import passes

FILE = Path(__file__).with_name("answers.jsonl.xz")
_BOOKKEEPING = {"_src_out_peer_index_for_ge_txt_load", "is_input_const"}


@cache
def by_family():
    """The cases, by the part of their name before the slash."""
    families = defaultdict(list)
    with lzma.open(FILE, "rt", encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            families[case["name"].partition("/")[0]].append(case)
    return families


def graph_of(document):
    return passes.from_bytes(json.dumps(document).encode(), "answer.json")


def disagreement(case):
    """The first thing in which our run differs from the answer, or None."""
    graph = graph_of(case["graph"])
    run = passes.run(graph, case["pipeline"])
    if run.error and run.error.traceback:
        return run.error.traceback
    if run.error or case.get("fails"):
        return None if run.error and case.get("fails") else f"only one side fails: {run.error}"
    return first_difference(run.graph, graph_of(case["result"]), graph)


def first_difference(ours, theirs, start):
    mine, its = _facts(ours, start), _facts(theirs, start)
    differing = (key for key in mine | its if mine.get(key) != its.get(key))
    return next((f"{key}: ours {mine.get(key)}, the original's {its.get(key)}" for key in differing), None)


def _facts(graph, start):
    names = _names(graph, start)
    facts = {
        f"axis {index}": (replace(axis, size=1), _expanded([axis.size]))
        for index, axis in enumerate(graph.axes)
    }
    for node in graph.nodes:
        parts = {
            "op": (node.scope, node.op),
            "edges": [port and (names[port.node], port.output) for port, _ in node.inputs],
            "control edges": sorted(names[each] for each in node.control_inputs),
            "attributes": {key: _plain(value) for key, value in node.attrs.items() if _counts(key)},
            "inputs": [_stored(tensor) for port, tensor in node.inputs if port and tensor],
            "outputs": list(map(_output, node.outputs)),
            "loops": (node.schedule, node.loop_axis),
        }
        facts |= {f"{part} of {names[node.id]}": value for part, value in parts.items()}
    return facts


def _names(graph, start):
    """A folded constant is known by its readers, because the original's name for it holds a thread id."""
    names, seen = {}, Counter()
    for node in graph.nodes:
        name = node.name
        if node.op == "Const" and not start.named(name):
            readers = sorted((graph.node(use.node).name, use.input) for use in graph.uses(node))
            name = f"the constant for {readers or _plain(node.attrs['value'])}"
        names[node.id] = name + "'" * seen[name]
        seen[name] += 1
    return names


def _counts(attribute):
    return attribute not in _BOOKKEEPING and not attribute.startswith("_datadump_")


def _plain(value):
    if not isinstance(value, passes.Constant):
        return value
    return value.dtype, value.shape, None if value.array() is None else str(value.array().tolist())


def _stored(each):
    return each.dtype, each.shape, each.format, each.groups, each.c0, each.model_shape, each.origin_format


def _output(each):
    if isinstance(each, passes.View):
        sizes = map(_expanded, (each.repeats, each.strides, each.vectorized_strides))
        return each.dtype, each.axes, each.vectorized_axes, *sizes
    return *_stored(each), _expanded(each.symbolic_shape), _expanded(each.symbolic_value)


def _expanded(sizes):
    return sizes and [size if isinstance(size, int) else size.expand() for size in sizes]
