"""``passes why``, and the part of ``passes run`` that ``--why`` adds."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from passes._support.console import say
from passes.analysis import Advice, passes_at, what_would_help
from passes.cli.console import json_option, left_out, plugin_option, prints_to_stderr, say_json
from passes.cli.describe import node_text
from passes.engine import Group, Registry, Stage
from passes.files import load
from passes.plugins import load_plugins


@click.command()
@click.argument("file")
@click.argument("name", metavar="NODE")
@plugin_option
@json_option
def why(file: str, name: str, plugins: tuple[str, ...], as_json: bool) -> None:
    """Tell which passes apply at a node, and why the others do not."""
    graph = load(file)
    node = graph.node(name)
    with prints_to_stderr():
        known = load_plugins(plugins)
        verdicts = passes_at(graph, node, known=known, whole_graph_limit=len(graph))
        declined = [each.configured for each in verdicts if each.outcome != "applies"]
        advice = what_would_help(graph, declined, known=known)
    answers = [
        {
            "pass": each.pass_name,
            "outcome": each.outcome,
            "message": each.message,
            "pipeline": each.pipeline,
            "whole_graph": each.whole_graph,
            "run_first": advice.first(each.pass_name, node),
        }
        for each in verdicts
    ]
    if as_json:
        say_json({"node": node.name, "op": node.op, "passes": answers, "untried": advice.untried})
    else:
        lines = [line for each in answers for line in _answer_lines(each)] or ["  No pass looks at it."]
        say([node_text(node, graph), *lines, *_untried(advice.untried)])


def _answer_lines(answer: dict[str, Any]) -> Iterator[str]:
    yield f"  {answer['pass']} {answer['outcome']}: {answer['message']}"
    if answer["outcome"] == "applies":
        yield f"      -p {answer['pipeline']!r}{' (on the whole graph)' if answer['whole_graph'] else ''}"
    yield from _hint(answer["run_first"])


def explain_stage(stage: Stage, group: Group, known: Registry) -> dict[str, Any]:
    """Why a stage did not fire where it did not, as JSON."""
    advice = what_would_help(stage.before, group, known=known)
    declined = [
        {
            "pass": each.pass_name,
            "node": each.node.name,
            "op": each.node.op,
            "reason": each.why.reason,
            "at": each.why.at.name if each.why.at else None,
            "run_first": advice.first(each.pass_name, each.node),
        }
        for each in stage.refusals
    ]
    return {
        "pass": stage.name,
        "declined": declined,
        "run_first": _anywhere(advice, group),
        "untried": advice.untried,
    }


def _anywhere(advice: Advice, group: Group) -> list[str]:
    return list(dict.fromkeys(first for each in group for first in advice.first(each.name)))


def explanation_lines(explanation: dict[str, Any], stage: Stage, limit: int | None) -> Iterator[str]:
    declined = explanation["declined"]
    if declined:
        yield "  Declined, nearest misses first:"
    else:
        yield "  It declined no node." if stage.steps or stage.failure else "  It found no node to look at."
    for each in declined[:limit]:
        who = "" if each["pass"] == stage.name else f"{each['pass']} at "
        culprit = "" if each["at"] in (None, each["node"]) else f" (see {each['at']})"
        yield f"    {who}{each['node']} ({each['op']}): {each['reason']}{culprit}"
        yield from _hint(each["run_first"])
    yield from left_out(declined, limit, "    ")
    if not stage.steps and not any(each["run_first"] for each in declined[:limit]):
        yield from _hint(explanation["run_first"], "  ")
    yield from _untried(explanation["untried"])


def _hint(firsts: Sequence[str], indent: str = "      ") -> list[str]:
    return [f"{indent}Running {' or '.join(firsts)} first would make it fire."] if firsts else []


def _untried(names: Sequence[str]) -> list[str]:
    return [f"  The graph is too large to try these first: {', '.join(names)}."] if names else []
