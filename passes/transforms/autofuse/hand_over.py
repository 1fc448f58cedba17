from collections import Counter
from dataclasses import replace

from passes._support.wording import count
from passes.engine import Declined, Pass, Rewriter
from passes.ir import Graph, Input, Node, Port
from passes.ops.kernel.nested import ORIGIN
from passes.transforms.autofuse.kernel_graphs import Unreadable, build_kernel, read_kernel


class HandOver(Pass):
    """Puts a lowered kernel into the form that the kernel passes start from.

    Axes of size 1 go, though one always stays. Each Broadcast moves past the elementwise ops whose inputs are
    all stretched along its axis, so that those compute less, and the Transposes of several Loads become one
    where they can. The hint graph becomes an impl graph.
    """

    level = "kernel"
    departures = ("Data and Output nodes get no view. A Load or a Store would ignore it.",)

    def run(self, edit: Rewriter) -> None:
        old = edit.graph
        # What a Data node stands for outside the kernel does not matter here.
        inputs = [Port(index) for index in range(sum(node.op == "Data" for node in old.nodes))]
        try:
            if old.header.kind != "hint" or not all(ORIGIN in node.fields for node in old.nodes):
                raise Unreadable("it is not a hint graph as lower-to-kernels and fuse-kernels make them")
            new = build_kernel(old.name, read_kernel(old, inputs), inputs, late_broadcasts=True)
        except Unreadable as reason:
            for node in old.nodes[:1]:
                edit.decline(node, Declined(str(reason)))
            return
        edit.update_header(kind="impl", axes=new.axes)
        _take_nodes(edit, new)
        edit.step("Hand the kernel over", _reason(old, new))


def _take_nodes(edit: Rewriter, new: Graph) -> None:
    """Makes the graph's nodes those of `new`. One that has the name of an old one is that node, changed."""
    taken: dict[int, Node] = {}
    for node in new.nodes:
        inputs = tuple(Input(taken[source.node].port()) for _, source in node.connected())
        same = next(iter(edit.graph.named(node.name)), None) or edit.add(node.name, node.op)
        wanted = replace(node, inputs=inputs)
        fields = ("inputs", "outputs", "attrs", "schedule", "fields")
        taken[node.id] = edit.update(same, **{name: getattr(wanted, name) for name in fields})
    for node in edit.graph.nodes:
        if not new.named(node.name):
            edit.remove(node)
    edit.relist(list(taken.values()))


def _reason(old: Graph, new: Graph) -> str:
    parts = []
    if dropped := len(old.axes) - len(new.axes):
        parts.append(f"{count(dropped, 'axis', 'axes')} of size 1 can go.")
    if narrowed := [node.op for node in new.nodes if _varies_less(node, old)]:
        parts.append(f"Broadcasts move past {', '.join(narrowed)}, so that fewer elements are computed.")
    before, after = (Counter(node.op for node in each.nodes)["Transpose"] for each in (old, new))
    if after < before:
        parts.append(f"{before} Transposes become {after}.")
    return " ".join((*parts, "It is now an impl graph, ready for the kernel passes."))


def _varies_less(node: Node, old: Graph) -> bool:
    def rank(each: Node) -> int:
        return sum(repeat != 1 for repeat in each.views[0].repeats)

    return node.op != "Broadcast" and any(rank(node) < rank(each) for each in old.named(node.name))
