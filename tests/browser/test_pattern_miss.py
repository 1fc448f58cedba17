"""Writing a pattern with the page open."""

import pytest

import passes
from tests.support.building import Build
from workbench.resolver import Resolver

OURS = """
import passes

class Mine(passes.PatternPass):
    def pattern(self, op, x, y):
        return x * op.Sqrt(op.Exp(y))

    def replacement(self, op, x, y):
        return x * op.Exp(y * -0.5)
"""
THEIRS = """
from ge.es.math import Exp, Rsqrt, Sqrt
from ge.passes import PassStage, PatternFusionPass, pattern, register_fusion_pass

@register_fusion_pass(name="Mine", stage=PassStage.BEFORE_INFER_SHAPE)
class Mine(PatternFusionPass):
    @pattern
    def scaled(self, inputs):
        return inputs[0] * Sqrt(Exp(inputs[1]))

    def replacement(self, inputs):
        return inputs[0] * Exp(inputs[1] * -0.5)
"""


@pytest.mark.parametrize("code", [OURS, THEIRS], ids=["ours", "ge"])
def test_a_miss_is_read_from_the_drawing_and_mended(visit, tmp_path, code):
    b, plugin = Build(), tmp_path / "mine.py"
    passes.save(b.outputs(b("Mul", b.x, b("Rsqrt", b("Exp", b.y)), name="scaled")), tmp_path / "graph.json")
    plugin.write_text(code)
    workbench = visit("?at=1", Resolver([tmp_path / "graph.json"], "mine", plugins=[plugin])).open_tab(
        "why-not"
    )

    workbench.expect(".miss-reason").to_have_text("✕ wanted Sqrt, found Rsqrt")
    workbench.expect(".in-pattern .failed b").to_have_text("✕ Sqrt")
    workbench.expect(".in-pattern .unreached b").to_contain_text(["Exp"])
    workbench.expect(".in-graph b").to_have_text(["✓ Data", "✕ Rsqrt", "✓ Mul"])
    workbench.expect(".miss-edge.failed").to_have_count(2)
    workbench.click(".in-graph .failed").expect(".in-graph .selected small").to_have_text("rsqrt")

    found = workbench.page.inner_text(".in-graph .failed b").removeprefix("✕ ")
    plugin.write_text(code.replace("Sqrt(", f"{found}("))
    workbench.expect("#pattern-miss .in-graph .failed").not_to_contain_text("Rsqrt")
    workbench.press("ArrowRight")
    workbench.expect("#step-title").to_contain_text("Replace 3 nodes up to scaled")
    workbench.expect(".step-line .verdict").to_contain_text("Same values")
