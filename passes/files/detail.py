"""Reading less of a file, for a caller that only counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

WANTS_DIM_NAMES = ContextVar("wants_dim_names", default=True)


@contextmanager
def dim_names(wanted: bool) -> Iterator[None]:
    """ONNX's named dims become symbols, and importing SymPy takes longer than reading a large model."""
    token = WANTS_DIM_NAMES.set(wanted)
    try:
        yield
    finally:
        WANTS_DIM_NAMES.reset(token)
