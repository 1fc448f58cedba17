"""A plugin and its graph, for the tests of debugging in the page."""

import passes
from workbench.resolver import Resolver

PLUGIN = '''import passes


class Swap(passes.NodePass):
    """Swaps the operands."""

    ops = ("Add",)

    def rewrite(self, node, edit):
        first, second = edit.graph.producer(node, 0), edit.graph.producer(node, 1)
        if first.id > second.id:
            return passes.Declined(f"{second.name} comes before {first.name}", at=second)
        edit.connect(second, node, 0)
        edit.connect(first, node, 1)
        return passes.Applied(f"Swap in {node.name}")
'''
WRONG = PLUGIN.replace('("Add",)', '("Add", "Sub")').replace("Swap in", "Turn")
CRASHING = PLUGIN.replace("edit.connect(first, node, 1)", "1 / 0")
UNLOADABLE = PLUGIN.replace("class Swap", "klass Swap")


def plugin_resolver(folder, code=PLUGIN):
    """Opens on ``(x + y) - (x + (x + y))`` and the pass ``swap``, from ``swap.py`` in the folder."""
    build = passes.OperatorBuilder("sums")
    x, y = build.data("x", [2, 3]), build.data("y", [2, 3])
    first = build.op("Add", x, y, name="first", shape=[2, 3])
    second = build.op("Add", x, first, name="second", shape=[2, 3])
    passes.save(
        build.outputs(build.op("Sub", first, second, name="less", shape=[2, 3])), folder / "sums.json"
    )
    (folder / "swap.py").write_text(code)
    return Resolver([folder / "sums.json"], "swap", plugins=[folder / "swap.py"])
