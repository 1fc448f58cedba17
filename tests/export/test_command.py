import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import passes
from passes import cli as engine
from tests.support.hostile import NAMES, hostile_graph
from workbench.export import slides

SVG = "{http://www.w3.org/2000/svg}"


def texts(path):
    return [each.text for each in ElementTree.parse(path).iter(f"{SVG}text")]


@pytest.mark.parametrize("name", ["out.json", "out.txt", "OUT.TXT.GZ"])
def test_the_graph_is_that_of_the_result(export, name):
    assert export("before.json", "-p", "split-shape-n", "-o", name).exit_code == 0
    assert [node.name for node in passes.load(name).nodes] == [
        node.name for node in passes.load("after.json").nodes
    ]


def test_a_graph_can_be_taken_half_way_through_a_step(export):
    export("before.json", "-p", "split-shape-n", "--at", "1.1.1", "-o", "out.json")
    assert {"shapes", "shapes_known"} <= {node.name for node in passes.load("out.json").nodes}


def test_a_picture_shows_both_sides_in_plain_colours(export):
    export("before.json", "-p", "split-shape-n", "--at", "1.1", "--theme", "dark", "-o", "out.svg")
    assert {"Before · 6 nodes", "After · 7 nodes", "− ShapeN", "+ ShapeN"} <= set(texts("out.svg"))
    styles = ElementTree.parse("out.svg").find(f"{SVG}style").text
    assert "var(" not in styles
    assert "#12151b" in styles


def test_names_stay_text(export, deck_of):
    passes.save(hostile_graph(), "<b>.json")
    for name in ("out.svg", "out.html"):
        export("<b>.json", "-p", "infer-symbolic", "-o", name)
    picture = ElementTree.parse("out.svg")
    assert set(NAMES[:3]) <= {each.text for each in picture.iter(f"{SVG}title")}
    assert not list(picture.iter(f"{SVG}script"))
    assert "<b>.json" not in Path("out.html").read_text(encoding="utf-8")
    pool = "".join(deck_of(Path("out.html"))["pool"])
    assert "&lt;script&gt;alert(1)" in pool
    assert "<script" not in pool


@pytest.mark.parametrize("ending", ["html", "workspace", "json", "txt", "svg", "sh"])
def test_paths_and_option_blocks_are_left_out(export, deck_of, tmp_path, ending):
    for name, user in (("a.json", "alice"), ("b.json", "bob")):
        graph = passes.OperatorBuilder("private")
        secrets = {"source": f"/home/{user}/model.py", "GraphOptions": {"user": user}, "kept": len(user)}
        passes.save(graph.outputs(graph.op("Relu", graph.data("x", [2]), shape=[2], **secrets)), name)
    out = tmp_path / f"out.{ending}"
    assert export(tmp_path / "a.json", tmp_path / "b.json", "-o", out).exit_code == 0
    content = str(deck_of(out)) if ending == "html" else out.read_text(encoding="utf-8")
    assert [word for word in ("alice", "bob", str(tmp_path)) if word in content] == []
    assert "kept" in content or ending in ("svg", "sh")


def test_the_command_line_repeats_the_run(export):
    shutil.copy("before.json", "-it's $HOME.json")
    pipeline = "set-input-shape{input=bias shape=7},split-shape-n"
    export("./-it's $HOME.json", "-p", pipeline, "-o", "run.sh")
    words = shlex.split(Path("run.sh").read_text())
    assert words == ["passes", "run", "./-it's $HOME.json", "-p", pipeline]
    assert CliRunner().invoke(engine.main, words[1:]).exit_code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("before.json -o out.pdf", "must end in one of .html"),
        ("before.json -o out.png", "A PNG needs a browser"),
        ("-o out.html", "Name what to export"),
        ("missing.json -o out.html", "missing.json: There is no such file"),
        ("before.json -o before.json", "is also the input"),
        (". before.json -o out.html", "Only graph files"),
        ("before.json -p split-shape -o out.html", "Did you mean"),
        ("--example tiled-kernel -p tile-split{axis=z9} -o out.html", "z9"),
        ("before.json -o nowhere/out.svg", "Cannot write nowhere/out.svg"),
        ("before.json --at x -o out.svg", "--at takes"),
        ("before.json -p split-shape-n --at 1.9 -o out.svg", "The nearest is 1.1"),
        ("before.json --select shapez -o out.svg", "Did you mean 'shapes'"),
        ("--lesson tilng -o out.html", "Did you mean 'tiling'"),
        ("--lesson tiling -p cse -o out.html", "has its own pipeline"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(export, tmp_path, words, message):
    result = export(*words.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["after.json", "before.json"]


def test_a_failed_pass_is_exported_and_reported(export, deck_of):
    graph = passes.OperatorBuilder("mismatch")
    total = graph.op("Add", graph.data("a", [2]), graph.data("b", [3]), name="total", shape=[2])
    passes.save(graph.outputs(total), "bad.json")
    result = export("bad.json", "-p", "infer-shape", "-o", "out.html")
    assert (result.exit_code, "failed at total" in result.stderr) == (1, True)
    deck = deck_of(Path("out.html"))
    assert "result" not in [slide["at"] for slide in deck["slides"]]
    assert "failed at total" in "".join(deck["pool"])


@pytest.mark.parametrize("limit", ["MAX_NODES", "MAX_SLIDES", "MAX_CHARACTERS"])
def test_past_a_limit_the_old_file_stays(export, monkeypatch, limit):
    monkeypatch.setattr(slides, limit, 3)
    Path("out.html").write_text("old")
    result = export("before.json", "-p", "split-shape-n", "-o", "out.html")
    assert (result.exit_code, Path("out.html").read_text()) == (2, "old")
    assert "An HTML export holds up to" in result.stderr


def test_a_folder_exports_each_of_its_stages(export, deck_of):
    Path("dumps").mkdir()
    for number, name in enumerate(("before", "after")):
        passes.save(passes.load(f"{name}.json"), f"dumps/ge_proto_0000{number}_{name}.txt")
    export("dumps", "-o", "out.html")
    deck = deck_of(Path("out.html"))
    assert [slide["at"] for slide in deck["slides"]][:3] == ["input", "1", "1.1"]
    assert "shapes_known" in "".join(deck["pool"])
