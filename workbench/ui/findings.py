"""Findings as lines: the worst first, and those that say the same of many nodes as one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from dash import html

from passes import Finding
from passes._support.wording import count
from workbench.ui.components import Children, button, does, muted

_SEVERITIES = ("error", "warning", "note")
_LINES = 30
_NAMED_NODES = 3


def finding_lines(findings: Iterable[Finding]) -> list[Children]:
    alike = defaultdict(list)
    for finding in sorted(findings, key=lambda each: _SEVERITIES.index(each.severity)):
        alike[finding.severity, finding.message].append(finding)
    groups = list(alike.values())
    rest = sum(map(len, groups[_LINES:]))
    more = [html.Div(f"… and {count(rest, 'more finding')}.", className="finding note")] if rest else []
    return [*map(_line, groups[:_LINES]), *more]


def _line(alike: Sequence[Finding]) -> html.Div:
    first, placed = alike[0], [each for each in alike if each.node]
    parts = [
        html.B(first.severity.capitalize()),
        *map(_place, placed[:_NAMED_NODES]),
        *([muted(f"and {len(placed) - _NAMED_NODES:,} more")] if len(placed) > _NAMED_NODES else []),
        html.Span(first.message),
    ]
    return html.Div(parts, className=f"finding {first.severity}")


def _place(finding: Finding) -> Children:
    if finding.node_id is None:
        return html.Span(finding.node)
    return button(finding.node, does("select", node=finding.node_id), "link")
