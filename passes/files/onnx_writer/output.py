"""A model as bytes, or as a file with perhaps a side file of weights."""

import os
from itertools import count
from pathlib import Path

from passes._support.atomic import draft, write_whole
from passes._support.errors import FileError
from passes.files import limits, side_files
from passes.files.onnx_writer.model import build
from passes.ir import Graph

MAX_EMBEDDED_BYTES = 2**30
"""More weights than this are saved in a side file. Embedding takes several times their size in memory."""


def to_bytes(graph: Graph) -> bytes:
    model, storage = build(graph)
    if model.ByteSize() + storage.size >= limits.MAX_BYTES - 2**20:
        raise FileError(
            "One ONNX file cannot hold 2 GiB of weights. "
            "Save the model with `passes run -o` or `passes.save`, which write a side file."
        )
    storage.embed(model.graph)
    return bytes(model.SerializeToString())


def save(graph: Graph, path: Path) -> None:
    """Neither file is replaced before both are written."""
    model, storage = build(graph)
    if storage.size <= MAX_EMBEDDED_BYTES and not storage.came_from_side_file:
        storage.embed(model.graph)
        write_whole(path, [model.SerializeToString()])
        return
    path = Path(os.path.realpath(path))
    side = _side_path(path)
    with (
        draft(path.parent, storage.side_file(model.graph, side.name), like=path) as weights,
        draft(path.parent, [model.SerializeToString()], like=path) as written,
    ):
        if weights.stat().st_size:
            side_files.keep_readable(side)
            weights.replace(side)
        written.replace(path)


def _side_path(model: Path) -> Path:
    """``model.onnx.data``, unless an open model of another name has its weights there."""
    paths = (model.with_name(f"{model.name}{f'.{number}' if number else ''}.data") for number in count())
    return next(path for path in paths if side_files.models_in(path) <= {model.name})
