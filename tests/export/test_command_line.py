"""The command that the page offers is run, and must show the same graphs."""

import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import passes
from passes import cli as engine
from passes import examples
from tests.support.dump_folders import write_story
from tests.support.visiting import state_after
from workbench.export.command import command_line
from workbench.resolver import Resolver

DUMP = "dumps/ge_proto_0000000{0}_graph_0_Stage{0}.txt"


@pytest.fixture
def resolver(export):
    write_story(Path("dumps"), 5)
    passes.save(passes.run(examples.find("model-to-kernel").build(), "autofuse").graph, "fused.json")
    return Resolver([Path(each) for each in ("before.json", "after.json", "dumps", "fused.json")])


def compare(name, **keys):
    return {"do": "compare", "open": name, **keys}


def dump(number):
    return DUMP.format(number).partition("/")[2]


@pytest.mark.parametrize(
    ("address", "actions", "command"),
    [
        ("?open=before.json", [compare("after.json")], "passes diff before.json after.json"),
        (
            "?open=before.json",
            [compare("after.json"), {"do": "set", "diff": "all"}, {"do": "swap"}],
            "passes diff after.json before.json --bookkeeping",
        ),
        (
            "?open=dumps&at=4",
            [compare("dumps", dump=dump(1))],
            f"passes diff {DUMP.format(1)} {DUMP.format(4)}",
        ),
        ("?open=dumps&until=2&p=cse", [], f"passes run {DUMP.format(2)} -p cse"),
        (f"?open=dumps&dump={dump(3)}&p=cse", [], f"passes run {DUMP.format(3)} -p cse"),
        ("?open=before.json&p=cse&rtol=0.1", [], "passes run before.json -p cse --check --rtol 0.1"),
    ],
)
def test_graph_files_go_to_the_engines_command(resolver, address, actions, command):
    words = shlex.split(command_line(resolver, state_after(resolver, address, *actions)))
    assert [each.replace("common-subexpression-elimination", "cse") for each in words] == command.split()
    assert CliRunner().invoke(engine.main, words[1:]).exit_code in (0, 1)


def test_all_else_opens_in_the_workbench_again(resolver, export):
    kernel = next(node.id for node in passes.load("fused.json").nodes if node.kernel)
    upload = resolver.uploads.store(Path("after.json").read_bytes(), "after.json")
    story = passes.stories("dumps")[0].title
    for address, *actions in (
        ("?open=dumps", {"do": "set", "story": story, "diff": "all"}),
        ("?open=dumps&until=1",),
        ("?open=before.json&p=infer-shape&at=result", {"do": "compare", "upload": upload}),
        ("?example=split-shape-n&at=1.1", compare("after.json"), {"do": "set", "p": "cse"}),
        ("?open=before.json", {"do": "compare-pipelines", "left": "cse", "right": "split-shape-n"}),
        ("?open=fused.json", {"do": "enter", "node": kernel, "into": "kernel"}),
    ):
        state = state_after(resolver, address, *actions)
        program, *words = shlex.split(command_line(resolver, state))
        result = export(*words, "--at", "result", "-o", "out.json")
        assert (program, result.exit_code) == ("pass-workbench", 0), (words, result.output)
        assert not passes.diff(passes.load("out.json"), passes.for_sharing(state.timeline.result)), words
        assert ("diff=all" in shlex.join(words)) == ("diff" in state.address.query)


@pytest.mark.parametrize("names", ["before.json after.json", "before.json after.json fused.json"])
def test_whole_files_need_no_address(export, names):
    Path("fused.json").write_bytes(Path("after.json").read_bytes())
    export(*names.split(), "-o", "plain.sh")
    export(*names.split(), "--address", "diff=all&p=infer-shape", "-o", "cut.sh")
    program = "passes diff" if len(names.split()) == 2 else "pass-workbench"
    assert Path("plain.sh").read_text() == f"{program} {names}\n"
    assert Path("cut.sh").read_text().endswith(" -p infer-shape\n")


def test_a_graph_that_is_in_no_file_asks_for_the_workspace(resolver):
    key = resolver.uploads.store(Path("after.json").read_bytes(), "after-edited.json")
    assert command_line(resolver, state_after(resolver, f"?upload={key}")) == (
        "pass-workbench after-edited.workspace  # first save that file with Export > Workspace"
    )


def test_an_address_may_be_the_pages_url_and_its_keys_are_checked(export):
    url = "http://127.0.0.1:8050/?open=before.json&p=split-shape-n&at=1.1.1"
    export("before.json", "--address", url, "-o", "out.json")
    assert {"shapes", "shapes_known"} <= {node.name for node in passes.load("out.json").nodes}
    assert "Did you mean 'story'" in export("before.json", "--address", "stroy=a", "-o", "out.json").stderr
