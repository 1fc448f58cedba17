"""A graph's inputs as an .npz file, as ``numpy.savez`` writes it."""

import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from passes._support.errors import FileError, within
from passes.files.disk import save_file, system_errors, user_path
from passes.ir import Array

_HOW = "Save them with numpy.savez(path, name=array, ...)."


def load_inputs(file: str | os.PathLike[str] | BinaryIO) -> dict[str, Array]:
    """The arrays in an .npz file, by name. Nothing in it is ever unpickled."""
    if not isinstance(file, str | os.PathLike):
        return _from_bytes(file.read())
    path = user_path(file)
    with within(str(path)), system_errors(path):
        return _from_bytes(path.read_bytes())


def save_inputs(inputs: Mapping[str, Array], file: str | os.PathLike[str] | BinaryIO) -> None:
    if isinstance(file, str | os.PathLike):
        save_file(file, lambda _: _to_bytes(inputs))
    else:
        file.write(_to_bytes(inputs))


def _from_bytes(data: bytes) -> dict[str, Array]:
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        raise FileError(f"This is an .npy file, which does not name its array. Inputs go by name. {_HOW}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise FileError(f"This is no .npz file of inputs, or it is damaged. {_HOW}") from None


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    try:
        with archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        cause = (
            "holds Python objects, which are never unpickled"
            if "pickle" in str(error)
            else f"is no array ({error})"
        )
        raise FileError(f"{name.removesuffix('.npy')!r} {cause}. {_HOW}") from None


def _to_bytes(inputs: Mapping[str, Array]) -> bytes:
    """`numpy.savez` itself would take an input named ``file`` for its own argument."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in inputs.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
    return stream.getvalue()
