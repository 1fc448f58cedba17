"""What LayerNorm and RmsNorm ask of their axes and their scale."""

import numpy as np

from passes.engine import Declined, Term, Value


def misfit(x: Value, y: Value, mean: Value, gamma: Value | None) -> Declined | None:
    """They run over the last axes, keep the dtype, and have a scale for each element of those axes."""
    axes = mean.reduced_axes
    if not axes or axes != list(range(-len(axes), 0)):
        return Declined(f"it runs over the axes {axes}, which are not the last ones", at=mean.node)
    if x.dtype != y.dtype or "float" not in x.dtype:
        return Declined(f"it goes from {x.dtype} to {y.dtype}")
    dims = x.shape[axes[0] :] if x.has_rank or not gamma else (-1,) * len(axes)
    if not gamma:
        return Declined(f"it has no scale, and x is {x}, so none can be made") if -1 in dims else None
    if len(gamma.shape) != len(dims) or any(
        dim not in (-1, own) for dim, own in zip(dims, gamma.shape, strict=True)
    ):
        return Declined(f"it runs over the axes {axes} of {x}, but gamma is {gamma}", at=gamma.node)
    return None


def scale(x: Value, mean: Value, gamma: Value | None) -> Term:
    """Ones, if the model has no scale."""
    return gamma or x.with_array(np.ones(x.shape[mean.reduced_axes[0] :]))
