"""The two tables and the page that lists them stay in step."""

import re
from pathlib import Path

from passes import ops


def entry(op):
    rule = ops.shape_rule.by_op[op]
    name = op.replace("onnx.com.microsoft.", "ms.").replace("onnx.ai.onnx.ml.", "ml.")
    return getattr(rule, "func", rule).__module__.removeprefix("passes.ops."), name


def test_every_op_of_the_original_has_an_evaluation_unless_only_dumps_show_it():
    assert ops.evaluation.by_op.keys() <= ops.shape_rule.by_op.keys()
    unevaluated = ops.shape_rule.by_op.keys() - ops.evaluation.by_op.keys()
    assert {entry(op)[0] for op in unevaluated if not op.startswith("onnx.")} == {"aipp", "dump_only"}


def test_the_docs_list_every_op_beside_its_file():
    page = (Path(__file__).parents[2] / "docs" / "ops.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w/]+)\.py` \| (.*) \|$", page, re.MULTILINE)
    listed = [(file.replace("/", "."), op) for file, row in rows for op in row.split(", ")]
    assert sorted(listed) == sorted(map(entry, ops.shape_rule.by_op))
    assert f"The {len(listed)} ops" in page
