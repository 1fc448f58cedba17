import gzip
from pathlib import Path

import pytest

import passes
from workbench.lessons.guide import lesson_of
from workbench.lessons.stops import answer_at
from workbench.resolver import Resolver
from workbench.state.address import Address

VERSION_1 = (Path(__file__).parent / "fixtures" / "version-1.md").read_text()
TOP = "lesson: 1\nexample: sum-of-squares\n## Stop\n"
EXPAND = TOP + "pass: expand-dims-for-all-reduce\n"


def opened(tmp_path, content):
    path = tmp_path / "lesson"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    resolver = Resolver([path])
    return resolver, resolver.resolve(Address())


@pytest.mark.parametrize(
    "content",
    [
        VERSION_1,
        "\ufeff" + VERSION_1.replace("\n", "\r\n"),
        VERSION_1.encode("utf-16"),
        gzip.compress(VERSION_1.encode()),
        VERSION_1.replace("select: ", "  Select :  ").replace("## ", "##"),
        VERSION_1.replace("## Its", "<!--\nstep: gone\n-->\n## Its"),
        f"````markdown\n{VERSION_1}````\n",
    ],
    ids=["plain", "windows", "utf-16", "gzip", "loose", "comment", "fenced"],
)
def test_a_version_1_lesson_opens_however_it_was_saved(tmp_path, content):
    resolver, state = opened(tmp_path, content)
    lesson = lesson_of(state)
    first, second = lesson.stops
    assert (lesson.title, lesson.summary) == ("A first lesson", "How a shape becomes a value.")
    assert first.text == ("Note: the first dim of `x` is **unknown**.",)
    assert second.settings["ask"].value == "What is the value of `dims`?"
    assert second.explanation == ("One expression for each element.",)
    assert state.selected.name == "x"
    there = resolver.resolve(Address({"stop": "2"}))
    assert (there.selected.name, there.address.get("tab"), there.hides_outcome) == ("dims", "symbols", True)
    assert str(answer_at(resolver.resolve, lesson, there.address)) == "[s0, 3]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lesson: 2\nnew: thing", "Line 1: This workbench reads lessons of version 1, not '2'"),
        ("example: flatten\n## Stop", "Line 1: The line 'lesson: 1' is missing"),
        ("lesson: 1\nexample: flatten", "1 to 200 stops"),
        ("lesson: 1\n## Stop", "either 'example: NAME' or a graph"),
        ("lesson: 1\nexample: flaten\n## Stop", "Line 2: .*Did you mean 'flatten'"),
        ("lesson: 1\n```\n{", "Line 2: The fenced block is never closed"),
        ('lesson: 1\n```\n{"nodes": [\n!]}\n```\n## Stop', "Line 4, column 1"),
        (TOP + "selct: load", "Line 4: .*Did you mean 'select'"),
        (TOP + "Some text.\nselct: load", "Line 5: .*Did you mean 'select'"),
        (TOP + "select: laod", "Line 4: .*Did you mean 'load'"),
        (TOP + "select: x\nselect: y", "Line 5: select is set twice"),
        (TOP + "select:", "Line 4: select has no value"),
        (TOP + "step: sum", "Line 4: A stop that sets step must also set pass"),
        (TOP + "ask: Why?", "Line 4: .*must also set answer"),
        (TOP + "pipeline: nothing", "Line 4: .*nothing"),
        (TOP + "pass: tile-splt", "Line 4: .*Did you mean 'tile-split'"),
        (TOP + "pass: tile-split 2", "Line 4: .*from 1 to 1"),
        (EXPAND + "step: 9", "Line 5: There is no step '9'.*Add a leading axis"),
        (EXPAND + "step: sum\nphase: Rewrite laod", "Line 6: .*Did you mean 'Rewrite load'"),
        (TOP + "ask: ?\nanswer: __import__('os')", "Line 5: .*has no fact"),
        (TOP + "ask: ?\nanswer: stride of load", "Line 5: Write this as 'stride of NODE along AXIS'"),
        (TOP + "ask: ?\nanswer: stride of load along z9", "Line 5: There is no axis 'z9'"),
        (TOP + "ask: ?\nanswer: format of load", "Line 5: load has no format"),
        (TOP + "ask: ?\nanswer: dtype of load output 3", "Line 5: load has 1 output"),
        (TOP + "## Later\nselect: nobody", "Line 5: There is no node"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, text, message):
    with pytest.raises(passes.Error, match=f"^lesson: .*{message}"):
        opened(tmp_path, text)


@pytest.mark.parametrize(
    ("settings", "position"),
    [
        ("pass: result", "result"),
        ("pass: ExpandDimsForAllReducePass", "4"),
        ("pass: pow-equiv-substitution\nstep: prune", "1.2"),
        ("pass: pow-equiv-substitution\nstep: pow\nphase: 2", "1.1.2"),
        ("pipeline: cse,\n  cse\npass: cse 2", "2"),
    ],
)
def test_a_stop_finds_its_place_by_name(tmp_path, settings, position):
    assert str(opened(tmp_path, TOP + settings)[1].position) == position
