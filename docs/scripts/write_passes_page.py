"""Write docs/passes.md from the passes themselves: ``python -m docs.scripts.write_passes_page``."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from passes import NodePass, Pass, PatternPass, Registry, options_of
from passes.ir import Level
from passes.transforms import built_in

PAGE = Path(__file__).parents[1] / "passes.md"

_INTRODUCTION = """\
# Passes

<!-- Generated from the passes' own descriptions by: python -m docs.scripts.write_passes_page -->

Each pass gives the result of the original, Huawei's CANN compiler, even where that result is wrong. It then
attaches a finding, and `corrected=true` gives the right result. The passes were written afresh, and are held
against recorded answers of the original's compiled code. [The original](original.md) says which passes were
run, and how. Each fault below shows in at least one answer, unless it is marked "Unconfirmed": those were
only read in the original's source.

Every pass takes `enabled=false` and `corrected=true`. A node pass looks at one node at a time; it also takes
`at=NODE`, and can share a walk. [The library page](library.md#pipeline-text) has the syntax, and
`passes list NAME` prints what this page says of one pass.
"""
_SHARED_OPTIONS = {each.name for each in options_of(NodePass)}


def page(known: Registry) -> str:
    by_level = {
        level: sorted((each for each in known.passes if each.level == level), key=lambda each: each.name)
        for level in get_args(Level)
    }
    blocks = [_INTRODUCTION.strip()]
    for level, kinds in by_level.items():
        rows = ((f"[`{each.name}`](#{each.name})", each.description().partition("\n\n")[0]) for each in kinds)
        blocks.append(_table((f"For {level} graphs", "What it does"), rows))
    if known.presets:
        presets = (
            (f"`{each.name}`", each.level, each.description, f"`{_breakable(each.pipeline)}`")
            for each in known.presets
        )
        blocks += ["## Presets", _table(("Preset", "Level", "What it does", "Stands for"), presets)]
    for level, kinds in by_level.items():
        blocks += [f"## Passes for {level} graphs", *(block for kind in kinds for block in _section(kind))]
    return "\n\n".join(blocks) + "\n"


def _section(kind: type[Pass]) -> Iterator[str]:
    yield f"### {kind.name}"
    yield kind.description().replace("``", "`")
    facts = []
    if issubclass(kind, PatternPass):
        facts.append(f"A pattern that ends at {_codes(sorted(kind().wanted_ops()))}.")
    elif issubclass(kind, NodePass):
        facts.append(f"A node pass that looks at {_codes(sorted(kind.ops)) or 'every node'}.")
    if kind.aliases:
        facts.append(f"Also called {_codes(kind.aliases)}.")
    if facts:
        yield " ".join(facts)
    if own := [each for each in options_of(kind) if each.name not in _SHARED_OPTIONS]:
        rows = ((f"`{each.name}`", each.type_text, each.default_text, each.help) for each in own)
        yield _table(("Option", "Type", "Default", "Meaning"), rows)
    for title, sentences in (("Faults of", kind.faults), ("Departures from", kind.departures)):
        if sentences:
            yield f"{title} the original:"
            yield "\n".join(f"- {each}" for each in sentences)


def _breakable(pipeline: str) -> str:
    """Spaces after commas mean nothing in pipeline text, and let a table cell wrap."""
    return pipeline.replace(",", ", ")


def _codes(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (head, ["---"] * len(head), *rows)
    cells = ((" ".join(cell.replace("|", r"\|").split()) for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    PAGE.write_text(page(built_in()), encoding="utf-8", newline="\n")
