"""How a Load's strides follow from its index, in words."""

from collections.abc import Sequence

from passes._support.wording import listed
from passes.ir import Expr
from passes.ir.expressions import list_text, to_text
from passes.transforms.autofuse.formulas import Access, Position

_LONGEST_REPEATED_NAME = 24


def load_text(name: str, shape: Sequence[Expr], access: Access, sizes: Sequence[Expr]) -> str:
    """``x [4, 6] is read at [z1, z0], which gives the strides 6 on z1 and 1 on z0.``"""
    strides = access.strides(sizes)
    index = ", ".join(_position_text(each) for each in access.index)
    facts = [f"{to_text(stride)} on z{axis}" for axis, stride in strides.items()]
    text = f"{name} {list_text(shape)} is read at [{index}]"
    if facts:
        text += f", which gives the stride{'s' * (len(facts) > 1)} {listed(facts, len(facts))}"
    if access.offset != 0:
        text += f", from the offset {to_text(access.offset)}"
    if still := [f"z{axis}" for axis, size in enumerate(sizes) if axis not in strides and size != 1]:
        whose = "its stride is" if len(still) == 1 else "their strides are"
        subject = name if len(name) <= _LONGEST_REPEATED_NAME else "It"
        text += f". {subject} does not vary along {listed(still, len(still))}, so {whose} 0"
    return f"{text}."


def _position_text(position: Position) -> str:
    if position.axis is None:
        return to_text(position.start)
    moving = f"z{position.axis}" if position.step == 1 else f"{to_text(position.step)}*z{position.axis}"
    return moving if position.start == 0 else f"{to_text(position.start)} + {moving}"
