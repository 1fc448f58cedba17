"""From an origin to a stored shape: expand, then convert."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.formats.blocks import block_size
from passes.formats.convert import Conversion, convert
from passes.formats.expand import FORBIDDEN, expand
from passes.formats.names import check_groups_and_c0, parse_name
from passes.formats.quirks import Quirk, find_caveat, find_quirk
from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Shape, Tensor, dtypes


@dataclass(frozen=True, slots=True)
class Storage:
    """How the original arrives at a stored shape, and whether to trust it."""

    expanded: Shape
    shape: Shape
    c0: int
    quirk: Quirk | None
    """Set if ``shape`` does not describe the tensor."""
    caveat: str
    """A lesser surprise, if there is no quirk; else empty."""
    corrected: Shape | None
    """The right shape, which is ``shape`` when all is well; None if there is no right one."""


def storage_shape(
    origin_format: str,
    origin_shape: Iterable[int],
    format: str,
    dtype: str,
    *,
    reshape_type: str = "",
    groups: int = 1,
    c0: int | None = None,
    input_size: int = 1,
    hidden_size: int = 1,
    state_size: int = -1,
) -> Shape:
    """The shape in which the original stores a tensor, quirks included.

    >>> storage_shape("NCHW", [8, 17, 5, 5], "NC1HWC0", "float16")
    (8, 2, 5, 5, 16)
    """
    return explain_storage(
        origin_format,
        origin_shape,
        format,
        dtype,
        reshape_type=reshape_type,
        groups=groups,
        c0=c0,
        input_size=input_size,
        hidden_size=hidden_size,
        state_size=state_size,
    ).shape


def explain_storage(
    origin_format: str,
    origin_shape: Iterable[int],
    format: str,
    dtype: str,
    *,
    reshape_type: str = "",
    groups: int = 1,
    c0: int | None = None,
    input_size: int = 1,
    hidden_size: int = 1,
    state_size: int = -1,
) -> Storage:
    """Like :func:`storage_shape`, with the working shown."""
    groups, c0 = _integer("groups", groups), None if c0 is None else _integer("c0", c0)
    check_groups_and_c0(groups, c0)
    if not isinstance(reshape_type, str):
        raise Error(f"reshape_type must be text such as 'NC', not {reshape_type!r}.")
    format, dtype = parse_name(format), dtypes.parse(str(dtype)).name
    job = Conversion(
        parse_name(origin_format),
        _shape(origin_shape),
        format,
        dtype,
        block_size(format, dtype, c0),
        groups,
        _integer("input_size", input_size),
        _integer("hidden_size", hidden_size),
        _integer("state_size", state_size),
    )
    # A tensor that is stored in its origin format is left as it is: an NCHW bias stays a vector.
    return store(job, FORBIDDEN if format == job.origin_format else reshape_type)


def stored_tensor(
    origin_format: str,
    origin_shape: Iterable[int],
    format: str,
    dtype: str,
    *,
    reshape_type: str = "",
    groups: int = 1,
    c0: int | None = None,
) -> Tensor:
    """A tensor to ask for axes and positions without a graph. It has the right shape, if there is one."""
    dims = _shape(origin_shape)
    storage = explain_storage(
        origin_format, dims, format, dtype, reshape_type=reshape_type, groups=groups, c0=c0
    )
    return Tensor(
        dtypes.parse(dtype).name,
        storage.shape if storage.corrected is None else storage.corrected,
        parse_name(format),
        dims,
        parse_name(origin_format),
        groups,
        c0,
        reshape_type,
    )


def storage_of(tensor: Tensor, **sizes: int) -> Storage:
    """How the tensor's origin comes out in its format, whatever stored shape it has now."""
    return explain_storage(
        tensor.origin_format,
        tensor.model_shape,
        tensor.format,
        tensor.dtype,
        reshape_type=tensor.reshape_type,
        groups=tensor.groups,
        c0=tensor.c0,
        **sizes,
    )


def rnn_sizes(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes of a node that the formats of RNN weights read, as keywords."""
    names = ("input_size", "hidden_size", "state_size")
    return {name: attrs[name] for name in names if isinstance(attrs.get(name), int)}


@lru_cache(maxsize=4096)
def store(origin: Conversion, reshape_type: str) -> Storage:
    """Expand and convert ``origin.shape``. The arguments are taken as they are, as from a dump."""
    job = _expanded(origin, reshape_type)
    converted = convert(job)
    shape = job.shape if converted is None else converted
    quirk = find_quirk(origin.shape, job, converted)
    corrected = _corrected(origin, reshape_type)
    caveat = "" if quirk else find_caveat(job, shape, corrected)
    return Storage(job.shape, shape, job.c0, quirk, caveat, corrected)


def _expanded(origin: Conversion, reshape_type: str) -> Conversion:
    return replace(origin, shape=expand(origin.origin_format, origin.shape, origin.format, reshape_type))


def _corrected(origin: Conversion, reshape_type: str) -> Shape | None:
    if origin.shape == UNKNOWN_RANK:
        return UNKNOWN_RANK
    too_short = reshape_type != FORBIDDEN and len(reshape_type) < len(origin.shape)
    mended_type = "" if too_short and origin.format != origin.origin_format else reshape_type
    job = _expanded(replace(origin, corrected=True), mended_type)
    try:
        converted = convert(job)
    except Error:
        return None
    if find_quirk(origin.shape, job, converted):
        return None
    return job.shape if converted is None else converted


def _integer(name: str, number: int) -> int:
    try:
        return operator.index(number)
    except TypeError:
        raise Error(f"{name} must be a whole number, not {number!r}.") from None


def _shape(dims: Iterable[int]) -> Shape:
    try:
        shape = tuple(map(operator.index, dims))
    except TypeError:
        raise Error(f"A shape is a list of whole numbers, not {dims!r}.") from None
    if shape != UNKNOWN_RANK and any(dim < UNKNOWN_DIM for dim in shape):
        raise Error(
            f"Bad shape {shape_text(shape)}: an unknown dim is -1, and an unknown rank is [-2] alone."
        )
    return shape
