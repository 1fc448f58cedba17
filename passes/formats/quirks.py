"""Where the original's stored shape does not describe the tensor, and why, in plain words."""

from dataclasses import dataclass
from typing import Literal

from passes._support.wording import shape_text
from passes.formats.blocks import C04_CHANNELS
from passes.formats.convert import Axes, Conversion, goes_by_position, has_formula, read_axes
from passes.formats.names import LETTERED, ND, is_plain
from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Shape

_KEEP_DEPTH = ("NDC1HWC0", "FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_3D_TRANSPOSE")
_FULL_RANK_OF_BLOCKED_ORIGIN = {"NC1HWC0": 5, "C1HWNCoC0": 6}


@dataclass(frozen=True, slots=True)
class Quirk:
    """One way in which a stored shape fails to describe its tensor."""

    kind: Literal["unknown-rank", "not-converted", "dims-dropped", "unknown-lost"]
    message: str


def find_quirk(origin_shape: Shape, job: Conversion, stored: Shape | None) -> Quirk | None:
    """What is wrong with ``stored``, the answer to ``job``; None stands for a shape left unconverted."""
    if origin_shape == UNKNOWN_RANK:
        if stored == UNKNOWN_RANK:
            return None
        return Quirk("unknown-rank", "The rank is unknown, but the -2 that says so is treated as a dim.")
    if stored is None:
        if job.format == job.origin_format:
            return None
        return Quirk("not-converted", f"The shape is not converted to {job.format}: {_obstacle(job)}.")
    if dropped := _dropped(job):
        return Quirk("dims-dropped", f"The stored shape cannot hold the tensor: {dropped}.")
    if UNKNOWN_DIM in job.shape and (UNKNOWN_DIM not in stored or min(stored) < UNKNOWN_DIM):
        return Quirk("unknown-lost", f"An unknown dim of {shape_text(job.shape)} leaves no -1 in its place.")
    return None


def find_caveat(job: Conversion, stored: Shape, corrected: Shape | None) -> str:
    """A surprise in an answer that has no quirk; empty if there is none."""
    if corrected not in (None, stored):
        if job.format == "FRACTAL_Z_3D_TRANSPOSE":
            return "The shape rule blocks N by 16 and C by C0, but the data converter does the reverse."
        if job.format in ("FRACTAL_Z", "FRACTAL_Z_3D") and job.groups > 1:
            return f"An unknown dim makes the original ignore the {job.groups} groups."
        return "An unknown dim is computed with as if it were the number -1."
    axes = read_axes(job)
    if job.format == "FRACTAL_Z_C04" and axes and axes.c > C04_CHANNELS:
        return f"FRACTAL_Z_C04 has room for 4 channels; the data converter refuses these {axes.c}."
    if job.format.startswith("FRACTAL_NZ") and len(job.shape) == 1 and job.shape[0] > 1:
        return "The shape rule takes a vector for a column, but the data converter takes it for a row."
    return ""


def _obstacle(job: Conversion) -> str:
    if not has_formula(job.format):
        return "the original has no formula for that format"
    if goes_by_position(job):
        return (
            f"{shape_text(job.shape)} does not fit input_size {job.input_size}, "
            f"hidden_size {job.hidden_size} and state_size {job.state_size}"
        )
    if job.origin_format in LETTERED and len(job.shape) < len(job.origin_format):
        return f"the reshape type keeps {shape_text(job.shape)} below the full rank of {job.origin_format}"
    return f"the original cannot read the axes of {job.origin_format} {shape_text(job.shape)}"


def _dropped(job: Conversion) -> str:
    """The part of the origin that the formula never reads. A dim of 1 is not missed."""
    axes = read_axes(job)
    if goes_by_position(job) or job.format == ND or axes is None:
        return ""
    if job.origin_format == ND and is_plain(job.format):
        return ""
    if job.origin_format == ND and len(job.shape) != 4:
        lost = any(dim != 1 for dim in job.shape)
        return f"the dims of an ND origin count only at rank 4, not at rank {len(job.shape)}" if lost else ""
    full_rank = _FULL_RANK_OF_BLOCKED_ORIGIN.get(job.origin_format, max(len(job.origin_format), 4))
    if any(dim != 1 for dim in job.shape[full_rank:]):
        return f"{job.origin_format} has {full_rank} axes, so {shape_text(job.shape[full_rank:])} is dropped"
    return _dropped_axis(job, axes)


def _dropped_axis(job: Conversion, axes: Axes) -> str:
    format = job.format
    if axes.d != 1 and format not in _KEEP_DEPTH and not (format in LETTERED and "D" in format):
        return f"{format} has no D axis, and D is {axes.d}"
    if format == "C1HWNCoC0" and axes.n > 1 and not job.corrected:
        return f"the shape rule divides N = {axes.n} by 16, and the data converter does not"
    if format == "C1HWC0" and axes.c > 1:
        return f"C1HWC0 splits N and never reads C, which is {axes.c}"
    if format == "FRACTAL_ZN_LSTM" and max(axes.h, axes.w) > 1:
        return "FRACTAL_ZN_LSTM never reads H and W"
    return ""
