"""How the kernel passes write axes, sizes and nodes in their messages."""

from collections.abc import Iterable, Sequence

from passes._support.wording import listed
from passes.ir import Axis, Expr, Node
from passes.ir.expressions import to_text

_NAMES_SHOWN = 5


def axis_name(table: Sequence[Axis], axis: int) -> str:
    return table[axis].name if 0 <= axis < len(table) else f"axis {axis}"


def axes_text(table: Sequence[Axis], axes: Iterable[int]) -> str:
    return f"[{', '.join(axis_name(table, axis) for axis in axes)}]"


def size_text(size: Expr) -> str:
    return to_text(size).replace("**", "^").replace("*", "·")


def sizes_text(sizes: Iterable[Expr]) -> str:
    return f"[{', '.join(map(size_text, sizes))}]"


def names_text(nodes: Sequence[Node]) -> str:
    """``a, b and c``, cut short if there are many."""
    names = [node.name for node in nodes[:_NAMES_SHOWN]]
    if len(nodes) > _NAMES_SHOWN:
        names.append(f"{len(nodes) - _NAMES_SHOWN:,} more")
    return listed(names, most=len(names))
