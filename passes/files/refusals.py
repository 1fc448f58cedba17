"""Files that lie beside the dumps but hold no graph to show, and what to open instead."""

import re
from pathlib import Path, PurePath

from passes._support.text import decode_head
from passes.files.content import HEAD_BYTES, FileContent

_READABLE = re.compile(r'(?:\s++|#[^\n]*+)*+graph\("')
_STAGE = re.compile(r"ge_readable_\d+(?:_aclop)?(?:_graph_\d+)?(_.+?)\.txt")
_TORCHAIR_PYTHON = re.compile(r"^(?:from|import) torchair\b", re.MULTILINE)
PYTORCH = (
    "This is a PyTorch file, which is not opened. Export the model as ONNX first: "
    'torch.onnx.export(model, example_inputs, "model.onnx"). For a .pt2, model is torch.export.load(path).'
)
_PYTORCH_MEMBER = re.compile(
    rb"\A.{30}(?:[^\0/]{1,255}/)?(?:data\.pkl|archive_format|serialized_exported_program\.json"
    rb"|data/(?:weights|constants|sample_inputs|aotinductor)/|models/model\.json|data/0FB)",
    re.DOTALL,
)
_ZIP_MAGIC, _TAR_MAGIC, _TAR_MAGIC_OFFSET = b"PK\x03\x04", b"ustar", 257


def is_archive(data: bytes) -> bool:
    return data.startswith(_ZIP_MAGIC) or data.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET)


def is_pytorch(data: bytes) -> bool:
    """By the name of the archive's first member."""
    return data.startswith(_ZIP_MAGIC) and bool(_PYTORCH_MEMBER.search(data[:HEAD_BYTES]))


def explain(content: FileContent) -> str:
    """Why a file that no reader takes cannot be opened."""
    if not decode_head(content.data[:HEAD_BYTES]).strip():
        return "The file is empty."
    if is_pytorch(content.data):
        return PYTORCH
    if is_archive(content.data):
        return "This is an archive, not one graph. Open it as a folder of dumps."
    if content.data.startswith(b"PICO"):
        return "This is a PICO model, whose format is not that of other .om files and cannot be read."
    if _READABLE.match(content.head):
        stage = _STAGE.match(PurePath(content.name).name)
        twin = _neighbour(content, "ge_proto_", f"{stage[1]}.txt") if stage else "ge_proto_*.txt"
        return f"This is a readable dump, which has no shapes, formats or control edges. Open {twin} instead."
    if _TORCHAIR_PYTHON.search(content.head):
        twin = f"{PurePath(content.name).stem}.txt"
        return f"This is TorchAir's Python dump, and code from a file is never run. Open {twin} instead."
    if content.json is not None and re.search(r'"(graph|ub)_fusion"', content.head):
        twin = _neighbour(content, "ge_proto_", ".txt")
        return f"This is a compile's count of fusions, and holds no graph. Open {twin} instead."
    start = repr(content.head.lstrip()[:30]) if content.head else f"the bytes {content.data[:8].hex(' ')}"
    return (
        f"This is no graph file of a known kind: it starts with {start}. The kinds are Graph JSON, ONNX, "
        "ge_proto and ge_onnx text, .air, .om, the JSON from atc, and kernel dumps and scripts."
    )


def _neighbour(content: FileContent, prefix: str, suffix: str) -> str:
    """The first such file in the same folder, or else the pattern of its name."""
    try:
        names = (
            sorted(path.name for path in content.folder.iterdir()) if isinstance(content.folder, Path) else []
        )
    except OSError:
        names = []
    found = (name for name in names if name.startswith(prefix) and name.removesuffix(".gz").endswith(suffix))
    return next(found, f"{prefix}*{suffix}")
