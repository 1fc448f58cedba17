"""Write docs/op-signatures.md from the table of ops: ``python -m docs.scripts.write_signatures_page``."""

from collections import defaultdict
from pathlib import Path

from passes.ops.signatures import SIGNATURES

PAGE = Path(__file__).parents[1] / "op-signatures.md"

_INTRODUCTION = """\
# Inputs and attributes of each op

<!-- Generated from passes/ops/signatures.py by: python -m docs.scripts.write_signatures_page -->

These are the names that a pass finds in `node.attrs`, and writes in a pattern. An ONNX node
[takes one of these ops](ops.md#reading-onnx) where it can, and then has these attributes and not ONNX's:
`keep_dims`, not `keepdims`. An op that is spelt `onnx.Name` keeps ONNX's. The Attributes tab shows the same
for the selected node, and `passes.op_signature(op)` gives it as text.

`?` marks an optional input, and `*` any number of them. An attribute without a default is required. A file
may leave out one that has a default, and `node.attrs` then lacks it too.

| Ops | Inputs | Attributes |
|---|---|---|
"""


def page() -> str:
    alike = defaultdict(list)
    for op in sorted(SIGNATURES):
        alike[str(SIGNATURES[op])].append(op)
    rows = (
        [", ".join(ops), *(f"`{part}`" if part else "" for part in text.partition("; ")[::2])]
        for text, ops in alike.items()
    )
    return _INTRODUCTION + "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
