"""Reading and writing graph files."""

from pathlib import Path

from passes.files import graph_json, unpack
from passes.files.place import within
from passes.ir import Graph


def read(data: bytes, name: str, folder: Path | None = None) -> Graph:
    with within(name):
        return graph_json.read(unpack.decode(unpack.gunzip(data)))


def load(path: str | Path) -> Graph:
    return read(Path(path).read_bytes(), Path(path).name, Path(path).parent)


def save(graph: Graph, path: str | Path) -> None:
    Path(path).write_text(graph_json.write(graph), encoding="utf-8")
