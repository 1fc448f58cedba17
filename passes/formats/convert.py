"""Convert: the stored shape of an expanded origin shape, by the original's formulas."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.formats.blocks import C04_CHANNELS, TILE_ROWS, blocks, groups_per_block
from passes.formats.names import LETTERED, NAMES, ND, NZ_FAMILY, is_plain
from passes.ir import NO_FORMAT, UNKNOWN_DIM, UNKNOWN_RANK, Shape
from passes.ir.dtypes import UNDEFINED
from passes.ir.tensors import MAX_DIM

_LSTM_GATES = 4
_YUV_ROW_ALIGNMENT, _YUV_COLUMN_ALIGNMENT = 16, 64


class ConversionError(Error):
    """The original refuses this conversion. ``shape`` is what it leaves behind."""

    def __init__(self, message: str, shape: Shape) -> None:
        super().__init__(message)
        self.shape = shape


@dataclass(frozen=True, slots=True)
class Conversion:
    """Everything that the formulas read."""

    origin_format: str
    shape: Shape
    """Already expanded."""
    format: str
    dtype: str
    c0: int
    groups: int = 1
    input_size: int = 1
    hidden_size: int = 1
    state_size: int = -1
    corrected: bool = False
    """Mend the formulas where they are wrong and a right answer exists."""


@dataclass(frozen=True, slots=True)
class Axes:
    """The sizes that the formulas by axis work on."""

    n: int
    c: int
    d: int
    h: int
    w: int
    c1: int
    c0: int
    co: int


def convert(job: Conversion) -> Shape | None:
    """The stored shape; None where no formula fits, which the original reports as success."""
    if job.shape in ((), UNKNOWN_RANK) or (job.origin_format == ND and is_plain(job.format)):
        return job.shape
    _check(job)
    if job.format == ND:
        return job.shape
    if goes_by_position(job):
        stored = _BY_POSITION[job.format](job)
    else:
        axes = read_axes(job)
        stored = _BY_AXIS[job.format](axes, job) if axes and job.format in _BY_AXIS else None
    if stored and max(map(abs, stored)) > MAX_DIM:
        raise ConversionError(f"{shape_text(job.shape)} as {job.format} overflows a 64-bit dim.", job.shape)
    return stored


def goes_by_position(job: Conversion) -> bool:
    """Whether the formula reads the last dims, whatever the origin calls them."""
    return job.format in _BY_POSITION and (job.format != "FRACTAL_Z" or len(job.shape) == 2)


def has_formula(format: str) -> bool:
    return format in _BY_POSITION or format in _BY_AXIS


def read_axes(job: Conversion) -> Axes | None:
    """N, C, D, H and W as the original reads them; None if it cannot."""
    origin, shape, c0 = job.origin_format, job.shape, job.c0
    if origin in LETTERED and (origin != "CHWN" or job.corrected):
        return _lettered(origin, shape, c0)
    if origin == ND:
        return _lettered("NCHW", shape, c0) if len(shape) == 4 else Axes(1, 1, 1, 1, 1, 1, c0, 1)
    if origin == "NC1HWC0" and len(shape) == 5:
        n, c1, h, w, c0 = shape
        return Axes(n, _channels(c1, c0, job), 1, h, w, c1, c0, 1)
    if origin == "NC1HWC0":
        axes = _lettered("NCHW", shape, c0)
        return axes and replace(axes, co=1)
    if origin == "C1HWNCoC0" and len(shape) >= 6:
        c1, h, w, n, co = shape[:5]
        return Axes(n, _channels(c1, c0, job), 1, h, w, c1, c0, co)
    return None


def _channels(c1: int, c0: int, job: Conversion) -> int:
    return _unless_unknown(c1 * c0, c1, c0) if job.corrected else c1 * c0


def _lettered(letters: str, shape: Shape, c0: int) -> Axes | None:
    if len(shape) < len(letters):
        return None
    sizes = dict(zip(letters, shape, strict=False))
    n, c, d, h, w = (sizes.get(letter, 1) for letter in "NCDHW")
    return Axes(n, c, d, h, w, blocks(c, c0), c0, c0)


def _check(job: Conversion) -> None:
    for role, name in (("origin format", job.origin_format), ("format", job.format)):
        if name == NO_FORMAT or name not in NAMES:
            raise ConversionError(f"The {role} is {name}, which means no format.", job.shape)
    if job.dtype == UNDEFINED:
        raise ConversionError("The dtype is undefined, so there is no block size.", job.shape)


def _unless_unknown(size: int, *read: int) -> int:
    return UNKNOWN_DIM if UNKNOWN_DIM in read else size


def _fractal_nz(job: Conversion) -> Shape:
    *batch, rows, columns = job.shape if len(job.shape) > 1 else (*job.shape, 1)
    return (*batch, blocks(columns, job.c0), blocks(rows, TILE_ROWS), TILE_ROWS, job.c0)


def _fractal_z_matrix(job: Conversion) -> Shape:
    rows, columns = job.shape
    return (blocks(rows, job.c0), blocks(columns, TILE_ROWS), TILE_ROWS, job.c0)


def _gate_blocks(job: Conversion) -> int:
    """The blocks along the last dim of an RNN weight, where each gate is padded on its own."""
    columns, hidden = job.shape[-1], job.hidden_size
    gates = abs(columns) // abs(hidden) * (1 if (columns < 0) == (hidden < 0) else -1)
    return UNKNOWN_DIM if job.corrected and columns < 0 else gates * blocks(hidden, job.c0)


def _rnn_bias(job: Conversion) -> Shape | None:
    if job.hidden_size == 0:
        return None
    if job.corrected and job.shape[-1] < 0:
        return job.shape
    return (*job.shape[:-1], _gate_blocks(job) * job.c0)


def _rnn_weight(job: Conversion) -> Shape | None:
    if len(job.shape) < 2:
        return None
    *batch, rows, columns = job.shape
    state = job.hidden_size if job.state_size == -1 else job.state_size
    if rows == job.input_size + state:
        row_blocks = blocks(job.input_size, TILE_ROWS) + blocks(state, TILE_ROWS)
    elif rows in (job.input_size, state) or (job.corrected and rows == UNKNOWN_DIM):
        row_blocks = blocks(rows, TILE_ROWS)
    else:
        return None
    if job.hidden_size == 0:
        raise ConversionError("FRACTAL_ZN_RNN needs a hidden_size above 0.", (*batch, row_blocks, columns))
    return (*batch, row_blocks, _gate_blocks(job), TILE_ROWS, job.c0)


def _aligned_yuv(job: Conversion) -> Shape:
    if len(job.shape) not in (3, 4):
        raise ConversionError(f"NYUV_A needs rank 3 or 4, not {shape_text(job.shape)}.", job.shape)

    def align(size: int, unit: int) -> int:
        return size if job.corrected and size < 0 else max(blocks(size, unit), 0) * unit

    *batch, h, w, c = job.shape
    return (*batch, align(h, _YUV_ROW_ALIGNMENT), align(w, _YUV_COLUMN_ALIGNMENT), c)


def _transposed(axes: Axes, job: Conversion) -> Shape:
    return tuple(getattr(axes, letter.lower()) for letter in job.format)


def _fractal_z(axes: Axes, job: Conversion) -> Shape:
    n, c, d, h, w, c0 = axes.n, axes.c, axes.d, axes.h, axes.w, axes.c0
    grouped = 1 < job.groups <= n and c0 > 0 and (job.corrected or UNKNOWN_DIM not in (c, d, h, w))
    if not grouped:
        return (_unless_unknown(d * axes.c1 * h * w, c, d, h, w), blocks(n, TILE_ROWS), TILE_ROWS, c0)
    if c in (0, UNKNOWN_DIM):
        return (c, c, TILE_ROWS, c0)
    outputs = n // job.groups
    shared = groups_per_block(c, outputs, job.groups, c0)
    tiles = blocks(job.groups, shared) * d * blocks(shared * c, c0) * h * w
    return (_unless_unknown(tiles, d, h, w), blocks(shared * outputs, TILE_ROWS), TILE_ROWS, c0)


def _fractal_z_c04(axes: Axes, job: Conversion) -> Shape:
    tiles = _unless_unknown(blocks(C04_CHANNELS * axes.h * axes.w, axes.c0), axes.h, axes.w)
    return (tiles, blocks(axes.n, TILE_ROWS), TILE_ROWS, axes.c0)


def _fractal_z_transposed(axes: Axes, job: Conversion) -> Shape:
    if job.corrected:
        exchanged = replace(axes, n=axes.c, c=axes.n, c1=blocks(axes.n, axes.c0))
        return _fractal_z(exchanged, replace(job, groups=1))
    tiles = axes.d * blocks(axes.n, TILE_ROWS) * axes.h * axes.w
    return (_unless_unknown(tiles, axes.n, axes.d, axes.h, axes.w), axes.c1, TILE_ROWS, axes.c0)


def _winograd(axes: Axes, job: Conversion) -> Shape:
    pixels = _unless_unknown(axes.h * axes.w, axes.h, axes.w) if job.corrected else axes.h * axes.w
    return (axes.c1, blocks(axes.n, TILE_ROWS), 2, pixels, TILE_ROWS // 2, axes.c0)


def _diagonal(axes: Axes, job: Conversion) -> Shape:
    n = axes.n if job.corrected else blocks(axes.n, TILE_ROWS)
    return (axes.c1, axes.h, axes.w, n, axes.co, axes.c0)


def _lstm(axes: Axes, job: Conversion) -> Shape:
    if UNKNOWN_DIM in (axes.n, axes.c):
        return (UNKNOWN_DIM, UNKNOWN_DIM, TILE_ROWS, TILE_ROWS)
    hidden = axes.n // _LSTM_GATES
    hidden_blocks = blocks(hidden, TILE_ROWS)
    rows = blocks(axes.c - hidden, TILE_ROWS) + hidden_blocks
    return (rows, _LSTM_GATES * hidden_blocks, TILE_ROWS, TILE_ROWS)


_BY_POSITION: dict[str, Callable[[Conversion], Shape | None]] = {
    **dict.fromkeys(NZ_FAMILY, _fractal_nz),
    "FRACTAL_Z": _fractal_z_matrix,
    "ND_RNN_BIAS": _rnn_bias,
    "FRACTAL_ZN_RNN": _rnn_weight,
    "NYUV_A": _aligned_yuv,
}

_BY_AXIS: dict[str, Callable[[Axes, Conversion], Shape]] = {
    **dict.fromkeys(LETTERED, _transposed),
    "NC1HWC0": lambda axes, _: (axes.n, axes.c1, axes.h, axes.w, axes.c0),
    "NC1HWC0_C04": lambda axes, _: (axes.n, axes.c1, axes.h, axes.w, axes.c0),
    "NDC1HWC0": lambda axes, _: (axes.n, axes.d, axes.c1, axes.h, axes.w, axes.c0),
    "C1HWC0": lambda axes, _: (blocks(axes.n, axes.c0), axes.h, axes.w, axes.c0),
    "FRACTAL_Z": _fractal_z,
    "FRACTAL_Z_3D": _fractal_z,
    "FRACTAL_Z_C04": _fractal_z_c04,
    "FRACTAL_Z_3D_TRANSPOSE": _fractal_z_transposed,
    "FRACTAL_Z_WINO": _winograd,
    "C1HWNCoC0": _diagonal,
    "FRACTAL_ZN_LSTM": _lstm,
}
