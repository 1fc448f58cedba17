"""``passes diff``."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from passes._support.console import FAILED, say
from passes._support.wording import count
from passes.analysis import Change, Diff, Difference
from passes.cli.console import all_option, json_option, left_out, say_json, table
from passes.cli.describe import SIGNS
from passes.files import load

_LINES_PER_SECTION = 15
_FIELDS_PER_NODE = 6


@click.command()
@click.argument("before")
@click.argument("after")
@click.option("--bookkeeping", is_flag=True, help="Count and show the compiler's notes to itself too.")
@all_option
@json_option
def diff(before: str, after: str, bookkeeping: bool, everything: bool, as_json: bool) -> None:
    """Match the nodes of two graphs, and tell how they differ.

    Renaming and list order alone are no difference. The exit status is 1 if there is one.
    """
    found = Diff(load(before), load(after), bookkeeping=bookkeeping)
    if as_json:
        say_json(_document(found))
    else:
        say(_lines(found, everything))
    if found.differs:
        click.get_current_context().exit(FAILED)


def _document(found: Diff) -> dict[str, Any]:
    summary = found.summary
    return {
        "differs": found.differs,
        "added": found.added,
        "removed": found.removed,
        "changed": found.changed,
        "rewired": found.rewired,
        "matched": found.matched,
        "guessed": [(each.before.name, each.after.name) for each in found.matches if each.guess],
        "fusions": [{"members": members, "into": fused} for members, fused in found.fusions],
        "ops": {op: {"before": before, "after": after} for op, (before, after) in summary.ops.items()},
        "groups": [{"what": group.what, "count": group.count} for group in summary.groups],
        "differences": [
            *_fields(None, found.graph_differences),
            *(
                field
                for each in found.changes.values()
                for field in _fields(each.node.name, each.differences)
            ),
        ],
    }


def _fields(node: str | None, differences: Iterable[Difference]) -> Iterator[dict[str, Any]]:
    for each in differences:
        values = {"before": each.before, "after": each.after, "bookkeeping": each.bookkeeping}
        yield {"node": node, "field": each.label, **values}


def _lines(found: Diff, everything: bool) -> Iterator[str]:
    summary, guessed = found.summary, {each.before.id for each in found.matches if each.guess}
    guesses = f" ({len(guessed):,} by a guess)" if guessed else ""
    yield (
        f"{len(found.before):,} → {count(len(found.after), 'node')}, "
        f"{len(found.matches):,} matched{guesses}: {found.headline}."
    )
    sections = {
        "The graph itself": [f"  {each}" for each in found.graph_differences],
        "Changes, grouped": [f"  {group.title}" for group in summary.groups],
        "Nodes by op": table((op, f"{old:,} → {new:,}") for op, (old, new) in summary.ops.items()),
        **{
            title: table((f"{number:,} ×", f"{old} → {new}") for (old, new), number in counts.items())
            for title, counts in (
                ("Shapes", summary.shapes),
                ("Formats", summary.formats),
                ("Dtypes", summary.dtypes),
            )
        },
    }
    limit = None if everything else _LINES_PER_SECTION
    for title, entries in sections.items():
        if entries:
            yield from ("", title, *entries[:limit], *left_out(entries, limit, "  "))
    if changes := list(found.changes.items()):
        yield from ("", "Nodes")
        for key, change in changes[:limit]:
            yield from _node_lines(change, key in guessed, None if everything else _FIELDS_PER_NODE)
        yield from left_out(changes, limit, "  ")


def _node_lines(change: Change, is_guess: bool, limit: int | None) -> list[str]:
    head = f"  {SIGNS[change.mark]} {change.node.name} ({change.node.op})"
    if change.fused_into:
        head += f", fused into {change.fused_into.name}"
    elif change.members:
        head += f", fused from {', '.join(member.name for member in change.members)}"
    elif change.before and change.before.name != change.node.name:
        head += f", was {change.before.name}"
    indent = " " * 6
    fields = [f"{indent}{each}" for each in change.differences]
    return [head + " (a guess)" * is_guess, *fields[:limit], *left_out(fields, limit, indent)]
