"""Small passes and graphs for testing the engine apart from the real passes."""

import sys

from passes import (
    Applied,
    Declined,
    NodePass,
    OperatorBuilder,
    Pass,
    PassFailed,
    Preset,
    Registry,
    option,
)
from passes.engine import passes_in


class DropIdentity(NodePass):
    """Removes an Identity."""

    ops = ("Identity",)
    aliases = ("IdentityRemoval",)

    def rewrite(self, node, edit):
        edit.replace_uses(node, node.source())
        edit.remove(node)
        return Applied(f"Drop {node.name}", "It passes its input on.")


class FoldNegs(NodePass):
    """Removes a Neg of a Neg."""

    ops = ("Neg",)

    def rewrite(self, node, edit):
        inner = edit.graph.producer(node)
        if inner.op != "Neg":
            return Declined(f"its input is a {inner.op}", at=inner)
        if len(edit.graph.uses(inner)) > 1:
            return Declined(f"{inner.name} has other consumers", met=1)
        edit.replace_uses(node, inner.source())
        edit.remove(node)
        edit.remove(inner)
        return Applied(f"Fold {node.name}")


class Tag(Pass):
    """Has an option of every type."""

    text: str = option("any text")
    sizes: tuple[int, ...] = (1,)
    words: tuple[str, ...] = ()
    scale: float = 1.0
    dry_run: bool = False
    limit: int | None = None

    def __post_init__(self):
        if self.scale < 0:
            raise ValueError("scale cannot be negative")

    def run(self, edit):
        edit.update_header(name=self.text)
        edit.step("Tag")


class GiveUp(NodePass):
    """Renames each Neg, and gives up halfway through the one that is named."""

    ops = ("Neg",)
    on: str

    def rewrite(self, node, edit):
        edit.update(node, name=node.name.upper())
        edit.phase("Renamed")
        if node.name == self.on:
            raise PassFailed("it is too negative")
        return Applied(f"Rename {node.name}")


class Unroll(Pass):
    """Is of the other level."""

    level = "kernel"

    def run(self, edit):
        edit.report("note", None, "Nothing to unroll.")


TIDY = Preset("tidy", "operator", "drop-identity,fold-negs", "Tidies up.")
KNOWN = Registry(tuple(passes_in(sys.modules[__name__])), (TIDY,))


def chain(*ops):
    """``x``, then these ops one after another as ``n0``, ``n1``, ..., then ``out``."""
    build = OperatorBuilder()
    last = build.data("x", [4])
    for number, op in enumerate(ops):
        last = build.op(op, last, name=f"n{number}", shape=[4])
    return build.outputs(last)


def names(graph):
    return " ".join(node.name for node in graph.nodes)
