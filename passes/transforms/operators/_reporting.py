"""What the operator passes share in telling the user what they did."""

from collections.abc import Iterable
from typing import NamedTuple

from passes._support.wording import listed, shape_text
from passes.engine import Rewriter, Severity
from passes.ir import Node, Tensor

_NAMES_SHOWN = 4


class Fault(NamedTuple):
    """What is wrong with a rewrite of the original's: a finding, or with `corrected` a refusal."""

    severity: Severity
    cause: str

    def report(self, edit: Rewriter, node: Node) -> None:
        edit.report(self.severity, node, f"The original goes ahead although {self.cause}.")


def several(items: Iterable[object]) -> str:
    """``a``, ``a and b``, ``a, b, c, d and 3 more``. A node stands for its name."""
    words = [each.name if isinstance(each, Node) else str(each) for each in items]
    return listed(words, most=_NAMES_SHOWN + 1) or "none"


def format_text(tensor: Tensor) -> str:
    """The whole format, as the original compares it: groups and a pinned C0 are part of it."""
    details = [f"groups={tensor.groups}"] * (tensor.groups != 1) + [f"C0={tensor.c0}"] * bool(tensor.c0)
    return f"{tensor.format} ({', '.join(details)})" if details else tensor.format


def layout_text(tensor: Tensor) -> str:
    return f"{format_text(tensor)} {shape_text(tensor.shape)}"


def name_of_new_node(edit: Rewriter, name: str, beside: Node, corrected: bool) -> str:
    """The name for a node that the original names without looking whether the name is free."""
    if corrected:
        return edit.free_name(name, beside.scope)
    if edit.graph.named(name, beside.scope):
        edit.report(
            "error", beside, f"Two nodes are now called {name}: the original does not check the name."
        )
    return name
