import json
from pathlib import Path

import pytest

import passes
from passes import examples
from tests.support.samples import sample
from workbench.export.kinds import ExportRequest, export
from workbench.resolver import Resolver
from workbench.sources.workspaces import WorkspaceGuide
from workbench.state.address import Address

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.workspace"


def seen(state):
    pair = state.pair
    graphs = [passes.to_bytes(each, "graph.json") for each in (pair.before, pair.after)]
    selected = state.selected and state.selected.name
    return (
        state.position,
        str(state.timeline.pipeline),
        pair.title,
        selected,
        state.address.get("tab"),
        graphs,
    )


def uploaded(content, **query):
    resolver = Resolver()
    return resolver.resolve(Address({"upload": resolver.uploads.store(content, "renamed.txt"), **query}))


def altered(**changes):
    return json.dumps(json.loads(VERSION_1.read_text()) | changes).encode()


def test_a_version_1_workspace_opens_at_its_view():
    state = Resolver([VERSION_1]).resolve(Address())
    assert seen(state)[1:5] == (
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
    resolver = Resolver()
    state = resolver.resolve(Address.parse(query))
    assert seen(uploaded(export("a.workspace", ExportRequest(resolver, state)), tab="symbols")) == seen(state)


def test_a_workspace_cannot_name_another_source():
    state = uploaded(altered(view={"at": "1", "example": "flatten", "open": "other.json"}))
    assert set(state.address.query) == {"upload", "at", "node"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"workspace": 3}, 'version 1 or 2, but "workspace" is 3'),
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


@pytest.mark.parametrize("comment", ['// the 5" case, see [1\n', '/* { "view": */'])
def test_a_workspace_with_comments_opens_like_a_clean_one(comment):
    commented = comment + VERSION_1.read_text().replace("{", "{" + comment, 1)
    assert seen(uploaded(commented.encode())) == seen(uploaded(VERSION_1.read_bytes()))


def test_a_workspace_is_told_by_its_top_keys_in_any_order():
    reordered = json.dumps(json.loads(VERSION_1.read_text()), sort_keys=True).encode("utf-16")
    assert uploaded(reordered).selected.name == "shapes"


def test_a_graph_whose_ops_have_a_workspace_is_still_a_graph():
    graph = passes.OperatorBuilder("scratch")
    graph = graph.outputs(graph.op("Relu", graph.data("x", [2]), shape=[2], workspace=64, graphs=[1]))
    assert not isinstance(
        uploaded(passes.to_bytes(graph, "graph.json")).timeline.source.guide, WorkspaceGuide
    )


def test_two_real_dumps_reopen_to_the_same_differences():
    resolver = Resolver([sample(f"ge/ge_proto_000{number}_afterUBMatch.txt.gz") for number in (26, 46)])
    state = resolver.resolve(Address())
    again = uploaded(export("a.workspace", ExportRequest(resolver, state)))
    assert (again.position, again.pair.summary) == (state.position, state.pair.summary)
    assert state.pair.changes


def test_a_graph_of_the_other_level_is_flagged_like_a_bad_dump():
    (first,) = json.loads(VERSION_1.read_text())["graphs"]
    kernel = json.loads(passes.to_bytes(examples.find("sum-of-squares").build(), "graph.json"))
    state = uploaded(altered(graphs=[first, {"label": "Fused", "graph": kernel}]), at="1")
    assert state.pair.after is state.pair.before
    assert state.pair.findings[0].message.startswith("Fused is a kernel graph, and cannot be compared")
