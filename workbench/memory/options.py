"""The keys of the address that steer a memory map. One that does not fit the tensor on show is ignored."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from workbench.state.address import Address

SPANS = (32, 128, 512, 2048)
"""The most slots that a map can be asked to show at once."""
USUAL_SPAN = 512
_SMALL_SIZES = (3, 6, 5, 2)
_PIECE_SIZE = 4
_NUMBER = r"[0-9]{1,18}"


@dataclass(frozen=True)
class MapOptions:
    colour: str = ""
    element: str = ""
    slice: tuple[int, int] | None = None
    """The side that was moved, 0 or 1, and a slot that it shows. The other side follows."""
    span: int = USUAL_SPAN

    @classmethod
    def of(cls, address: Address) -> "MapOptions":
        moved = re.fullmatch(rf"(before|after):({_NUMBER})", address.get("slice"))
        return cls(
            address.get("colour"),
            address.get("element").strip(),
            (int(moved[1] == "after"), int(moved[2])) if moved else None,
            next((span for span in SPANS if span == address.number("span")), cls.span),
        )

    @property
    def indices(self) -> tuple[int, ...] | None:
        """Those of the element, typed as ``0,16,1,0`` or ``(0, 16, 1, 0)``."""
        words = self.element.strip("()[]").replace(",", " ").split()
        return tuple(map(int, words)) if words and all(map(is_number, words)) else None


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text))


def given_sizes(address: Address) -> dict[str, int]:
    """From ``sizes=s0:3,s1:4``."""
    pairs = (each.rpartition(":") for each in address.get("sizes").split(","))
    return {name: int(size) for name, _, size in pairs if is_number(size) and int(size) > 0}


def sizes_for(symbols: Iterable[str], address: Address) -> dict[str, int]:
    given = given_sizes(address)
    return {name: given.get(name) or _small_size(name) for name in sorted(symbols)}


def _small_size(name: str) -> int:
    """It hangs on the name alone, so it stays from step to step. Neighbours, such as s0 and s1, differ."""
    if name.endswith("_size"):
        return _PIECE_SIZE
    return _SMALL_SIZES[sum(map(ord, name[-1:])) % len(_SMALL_SIZES)]
