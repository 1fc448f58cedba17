"""Block sizes, as the 310 and 910 series configure them, and the arithmetic of blocks."""

import math

from passes.formats.names import NZ_FAMILY
from passes.ir import UNKNOWN_DIM

TILE_ROWS = 16
"""The rows of a fractal tile, for every dtype: N0 in FRACTAL_Z, M0 in FRACTAL_NZ."""

C04_CHANNELS = 4

_DEFAULT_C0 = 16
_C0_OF_DTYPE = {"int8": 32, "uint8": 32, "int4": 64, "int2": 128, "uint2": 128, "uint1": 256}
_C0_OF_FORMAT = {"NC1HWC0_C04": C04_CHANNELS} | {
    name: int(name.rpartition("_")[2]) for name in NZ_FAMILY if name != "FRACTAL_NZ"
}


def block_size(format: str, dtype: str, pinned: int | None = None) -> int:
    """C0: the one in the format's name, or else the pinned one, or else the dtype's."""
    return _C0_OF_FORMAT.get(format) or pinned or _C0_OF_DTYPE.get(dtype, _DEFAULT_C0)


def blocks(size: int, block: int) -> int:
    """How many blocks hold ``size`` elements; unknown if the size is."""
    if size < 0 or block < 0:
        return UNKNOWN_DIM
    return -(-size // block) if block else 0


def groups_per_block(inputs: int, outputs: int, groups: int, c0: int) -> int:
    """How many groups of a filter share a block: the fewest that fill whole tiles both ways.

    ``inputs`` and ``outputs`` count the channels of one group.
    """
    to_fill_columns = c0 // math.gcd(inputs, c0)
    to_fill_rows = TILE_ROWS // math.gcd(outputs, TILE_ROWS)
    return min(math.lcm(to_fill_columns, to_fill_rows), groups)
