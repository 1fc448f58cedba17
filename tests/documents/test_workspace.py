import json
from pathlib import Path

import pytest

import passes
from passes import examples
from tests.support.samples import sample
from workbench.export.kinds import Order, export
from workbench.state.address import Address
from workbench.resolver import Bench

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.workspace"


def seen(view):
    moment = view.moment
    graphs = [passes.to_bytes(each, "graph.json") for each in (moment.before, moment.after)]
    selected = view.selected and view.selected.name
    return view.position, str(view.timeline.pipeline), moment.title, selected, view.address.get("tab"), graphs


def uploaded(content, **query):
    bench = Bench()
    return bench.view(Address({"upload": bench.uploads.store(content, "renamed.txt"), **query}))


def altered(**changes):
    return json.dumps(json.loads(VERSION_1.read_text()) | changes).encode()


def test_a_version_1_workspace_opens_at_its_view():
    view = Bench([VERSION_1]).view(Address())
    assert seen(view)[1:5] == (
        "split-shape-n,dimension-compute",
        "Split shapes by what is known",
        "shapes",
        "attributes",
    )


@pytest.mark.parametrize(
    "query",
    [
        "example=pow-substitution&at=1.2.1&node=12&tab=attributes",
        "example=blocked-shapes&at=result",
        "example=flatten&p=&at=input",
        "compare=example%3Dsplit-shape-n&with=example%3Dsplit-shape-n%26at%3Dresult&at=1.1&node=4",
    ],
)
def test_a_workspace_reopens_to_the_same_view(query):
    bench = Bench()
    view = bench.view(Address.parse(query))
    assert seen(uploaded(export("a.workspace", Order(bench, view)), tab="symbols")) == seen(view)


def test_a_workspace_cannot_name_another_source():
    view = uploaded(altered(view={"at": "1", "example": "flatten", "open": "other.json"}))
    assert set(view.address.query) == {"upload", "at", "node"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"workspace": 2}, 'version 1, but "workspace" is 2'),
        ({"plugin": "code.py"}, "no key 'plugin'"),
        ({"pipline": ""}, "Did you mean 'pipeline'"),
        ({"pipeline": "__import__('os')"}, "__import__"),
        ({"pipeline": ["cse"]}, '"pipeline" must be text'),
        ({"graphs": []}, "one object or more"),
        ({"graphs": [{"graph": {"nodes": 1}}]}, "renamed.txt, graph 1"),
    ],
)
def test_a_bad_workspace_is_refused_with_the_cause(changes, message):
    with pytest.raises(passes.Error, match=message):
        uploaded(altered(**changes))


def test_a_workspace_that_is_cut_off_names_the_line():
    with pytest.raises(passes.Error, match=r"renamed\.txt: Line \d+"):
        uploaded(VERSION_1.read_bytes()[:400])


def test_a_workspace_is_told_by_its_top_keys_in_any_order():
    reordered = json.dumps(json.loads(VERSION_1.read_text()), sort_keys=True).encode("utf-16")
    assert uploaded(reordered).selected.name == "shapes"


def test_a_graph_whose_ops_have_a_workspace_is_still_a_graph():
    graph = passes.OperatorBuilder("scratch")
    graph = graph.outputs(graph.op("Relu", graph.data("x", [2]), shape=[2], workspace=64, graphs=[1]))
    assert uploaded(passes.to_bytes(graph, "graph.json")).timeline.source.saved_view is None


def test_two_real_dumps_reopen_to_the_same_differences():
    bench = Bench([sample(f"ge/ge_proto_000{number}_afterUBMatch.txt.gz") for number in (26, 46)])
    view = bench.view(Address())
    again = uploaded(export("a.workspace", Order(bench, view)))
    assert (again.position, again.moment.summary) == (view.position, view.moment.summary)
    assert view.moment.changes


def test_a_graph_of_the_other_level_is_flagged_like_a_bad_dump():
    (first,) = json.loads(VERSION_1.read_text())["graphs"]
    kernel = json.loads(passes.to_bytes(examples.find("sum-of-squares").build(), "graph.json"))
    view = uploaded(altered(graphs=[first, {"label": "Fused", "graph": kernel}]), at="1")
    assert view.moment.after is view.moment.before
    assert view.moment.findings[0].message.startswith("Fused is a kernel graph, and cannot be compared")
