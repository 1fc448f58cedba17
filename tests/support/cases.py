"""The expected results in tests/cases, and the comparison that they call for."""

import json
from pathlib import Path

import pytest

import passes
from passes.files import graph_json
from passes.ir.expressions import parse

FOLDER = Path(__file__).parents[1] / "cases"
KERNEL_CASES = json.loads((FOLDER / "kernel.json").read_text())
OPERATOR_CASES, REDUCE_PROD_CASES = map(
    json.loads((FOLDER / "operator.json").read_text()).get, ("passes", "reduce_prod")
)


def each_case(cases):
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


def from_json(document):
    return passes.from_bytes(json.dumps(document).encode(), "case.json")


def to_json(graph):
    return json.loads(graph_json.write(graph))


def pipeline_of(case, **options):
    options = {**case.get("args", {}), **options}
    words = (
        f"{key}={','.join(value) if isinstance(value, list) else value}" for key, value in options.items()
    )
    return f"{case['pass']}{{{' '.join(words)}}}"


def essence(graph):
    """What the cases record of a graph: nodes by name, expressions in canonical form."""
    document = to_json(graph)
    axes = [(a["name"], parse(a["size"]), a.get("type"), a.get("from")) for a in document.get("axes", [])]
    nodes = {
        node["name"]: {
            "op": node["op"],
            "inputs": node["inputs"],
            "control_inputs": sorted(node.get("control_inputs", [])),
            "attrs": {
                key: value for key, value in node["attrs"].items() if key != "_is_from_constant_folding"
            },
            "sched": node.get("sched"),
            "outputs": node["outputs"],
        }
        for node in document["nodes"]
    }
    assert len(nodes) == len(document["nodes"])
    return axes, nodes


def assert_case_holds(case):
    graph = from_json(case["graph"])
    run = passes.run(graph, pipeline_of(case))
    if "error" in case["expect"]:
        assert run.error is not None
        assert not run.error.traceback
        assert run.graph is graph
        return run
    assert run.error is None, run.error.traceback or str(run.error)
    expected = graph if case["expect"].get("unchanged") else from_json(case["expect"]["graph"])
    (axes, nodes), (expected_axes, expected_nodes) = essence(run.graph), essence(expected)
    assert axes == expected_axes
    assert nodes == expected_nodes
    return run
