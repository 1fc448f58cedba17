"""``passes diff``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import click

from passes._support.console import FAILED, say
from passes._support.wording import count
from passes.analysis import Change, Checker, Diff, Difference
from passes.cli import diff_values
from passes.cli.console import (
    all_option,
    atol_option,
    inputs_option,
    json_option,
    left_out,
    rtol_option,
    say_json,
    table,
)
from passes.cli.describe import SIGNS
from passes.engine import Step
from passes.evaluation.archives import load_inputs
from passes.files import load

_LINES_PER_SECTION = 15
_FIELDS_PER_NODE = 6


@click.command()
@click.argument("before")
@click.argument("after")
@click.option("--bookkeeping", is_flag=True, help="Count and show the compiler's notes to itself too.")
@click.option(
    "--values", "run_both", is_flag=True, help="Run both on the same inputs, and compare the tensors."
)
@inputs_option
@rtol_option
@atol_option
@all_option
@json_option
def diff(
    before: str,
    after: str,
    bookkeeping: bool,
    run_both: bool,
    inputs: str | None,
    rtol: float | None,
    atol: float | None,
    everything: bool,
    as_json: bool,
) -> None:
    """Match the nodes of two graphs, and tell how they differ.

    Renaming and list order alone are no difference. The exit status is 1 if there is one.
    With --values it is 0 only if the results are known to agree.
    """
    if not run_both and (inputs, rtol, atol) != (None, None, None):
        raise click.UsageError("--inputs, --rtol and --atol need --values.")
    checker = Checker(None if inputs is None else load_inputs(inputs), rtol, atol)
    found = Diff(load(before), load(after), bookkeeping=bookkeeping)
    values = checker.compare_stage(found.as_steps(after)) if run_both else None
    if as_json:
        say_json(_document(found) | ({"values": diff_values.document(values)} if values else {}))
    else:
        say(_lines(found, everything, with_nodes=everything or not values))
        say(diff_values.lines(values, None if everything else _LINES_PER_SECTION) if values else ())
    if not values.agree if values else found.differs:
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
        "steps": [_step(step) for step in found.steps],
        "not_compared": found.not_compared,
        "differences": [
            *_fields(None, found.graph_differences),
            *(
                field
                for each in found.changes.values()
                for field in _fields(each.node.name, each.differences)
            ),
        ],
    }


def _step(step: Step) -> dict[str, Any]:
    marks = ("added", "removed", "changed", "rewired")
    nodes = {mark: [each.node.name for each in step.changes.values() if each.mark == mark] for mark in marks}
    return {"title": step.title, **nodes}


def _fields(node: str | None, differences: Iterable[Difference]) -> Iterator[dict[str, Any]]:
    for each in differences:
        values = {"before": each.before, "after": each.after, "bookkeeping": each.bookkeeping}
        yield {"node": node, "field": each.label, **values}


def _lines(found: Diff, everything: bool, with_nodes: bool) -> Iterator[str]:
    summary, guessed = found.summary, {each.before.id for each in found.matches if each.guess}
    guesses = f" ({len(guessed):,} by a guess)" if guessed else ""
    yield (
        f"{len(found.before):,} → {count(len(found.after), 'node')}, "
        f"{len(found.matches):,} matched{guesses}: {found.headline}."
    )
    kinds = Counter(step.kind for step in found.steps)
    if found.differs and found.not_compared:
        yield f"{count(len(found.not_compared), 'constant')} not compared."
    sections = {
        "The graph itself": [f"  {each}" for each in found.graph_differences],
        "Not compared, since a file lacks the values": [f"  {each}" for each in found.not_compared],
        "Steps": table((f"{number:,} ×", kind) for kind, number in kinds.items()),
        "Changes, grouped": [f"  {group.title}" for group in summary.groups] if with_nodes else [],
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
    if with_nodes and (changes := list(found.changes.items())):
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
