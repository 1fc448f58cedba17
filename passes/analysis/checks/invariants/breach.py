"""A broken invariant, and how to tell that it is one seen before."""

from collections.abc import Hashable
from dataclasses import dataclass

from passes.engine import Finding, Severity
from passes.ir import Node


@dataclass(frozen=True, slots=True)
class Breach:
    rule: str
    finding: Finding
    marks: frozenset[Hashable]
    """Where it is and what it consists of.

    A rewrite may move a fault to another node, or reword it, without being its cause. So two breaches that
    share a mark count as one.
    """


def breach(rule: str, severity: Severity, node: Node | None, message: str, *marks: Hashable) -> Breach:
    """By default a breach is marked by its node and by its message."""
    finding = Finding(severity, node.name if node else None, message, node.id if node else None)
    marks = marks or ((node.id, message) if node else (message,))
    return Breach(rule, finding, frozenset((rule, severity, mark) for mark in marks))
