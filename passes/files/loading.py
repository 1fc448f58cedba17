"""The graph at a path."""

import os

from passes._support.errors import FileError, within
from passes._support.wording import count
from passes.files import kinds, limits, unpack
from passes.files.disk import system_errors, user_path
from passes.files.folders import stories
from passes.files.folders.members import is_archive
from passes.ir import Graph


def load(path: str | os.PathLike[str]) -> Graph:
    """The graph in a file of any kind that can be read, gzipped or not.

    An archive will do if it holds one graph, such as a model with its side files.
    """
    path = user_path(path)
    with within(str(path)), system_errors(path):
        if path.is_dir():
            raise FileError("This is a folder. Name one of the files in it.")
        data = None
        if not is_archive(path):
            size = path.stat().st_size
            limits.check(size, limits.MAX_BYTES, "bytes")
            with path.open("rb") as stream:
                # A pipe or a device states no size.
                data = stream.read(size) if size else unpack.read_all(stream)
    if data is not None:
        return kinds.from_bytes(data, path.name, path.parent)
    dumps = [dump for story in stories(path) for dump in story.stages]
    with within(path.name):
        if len(dumps) > 1:
            raise FileError(
                f"This is an archive of {count(len(dumps), 'graph')}, not one. Open it as a folder of dumps."
            )
        return dumps[0].load()
