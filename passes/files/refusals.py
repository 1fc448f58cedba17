"""Files that lie beside the dumps but hold no graph to show, and what to open instead."""

import re
from pathlib import PurePath

from passes.files import unpack
from passes.files.source import HEAD_BYTES, Source

_READABLE = re.compile(r'(?:\s++|#[^\n]*+)*+graph\("')
_STAGE = re.compile(r"ge_readable_\d+(?:_aclop)?(?:_graph_\d+)?(_.+?)\.txt")
_KERNEL_PYTHON = re.compile(r"# Python code to construct AscGraph|ascir\.(?:Hint|Impl)Graph\(")
_TORCHAIR_PYTHON = re.compile(r"^(?:from|import) torchair\b", re.MULTILINE)
_ZIP_MAGIC, _TAR_MAGIC, _TAR_MAGIC_OFFSET = b"PK\x03\x04", b"ustar", 257


def is_archive(data: bytes) -> bool:
    return data.startswith(_ZIP_MAGIC) or data.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET)


def explain(source: Source) -> str:
    """Why a file that no reader takes cannot be opened."""
    if not unpack.decode_head(source.data[:HEAD_BYTES]).strip():
        return "The file is empty."
    if is_archive(source.data):
        return "This is an archive, not one graph. Open it as a folder of dumps."
    if source.data.startswith(b"PICO"):
        return "This is a PICO model, whose format is not that of other .om files and cannot be read."
    if _READABLE.match(source.head):
        stage = _STAGE.match(PurePath(source.name).name)
        twin = _neighbour(source, "ge_proto_", f"{stage[1]}.txt") if stage else "ge_proto_*.txt"
        return f"This is a readable dump, which has no shapes, formats or control edges. Open {twin} instead."
    if _KERNEL_PYTHON.search(source.head):
        twin = _neighbour(source, "ascgraph_", ".txt")
        return f"This is a kernel's Python dump, and code from a file is never run. Open {twin} instead."
    if _TORCHAIR_PYTHON.search(source.head):
        twin = f"{PurePath(source.name).stem}.txt"
        return f"This is TorchAir's Python dump, and code from a file is never run. Open {twin} instead."
    if source.json is not None and re.search(r'"(graph|ub)_fusion"', source.head):
        twin = _neighbour(source, "ge_proto_", ".txt")
        return f"This is a compile's count of fusions, and holds no graph. Open {twin} instead."
    start = repr(source.head.lstrip()[:30]) if source.head else f"the bytes {source.data[:8].hex(' ')}"
    return (
        f"This is no graph file of a known kind: it starts with {start}. The kinds are Graph JSON, ONNX, "
        "ge_proto and ge_onnx text, .air, .om, the JSON from atc, and kernel dumps."
    )


def _neighbour(source: Source, prefix: str, suffix: str) -> str:
    """The first such file in the same folder, or else the pattern of its name."""
    try:
        names = sorted(path.name for path in source.folder.iterdir()) if source.folder else []
    except OSError:
        names = []
    found = (name for name in names if name.startswith(prefix) and name.removesuffix(".gz").endswith(suffix))
    return next(found, f"{prefix}*{suffix}")
