"""When two kernels may be fused. The conditions are tested in the original's order, and have its codes."""

from collections.abc import Iterable, Mapping
from math import prod

from passes._support.wording import listed
from passes.ir import Graph, Node, Port, dtypes
from passes.ir.expressions import substitute, symbols_in
from passes.ir.order import ancestry
from passes.ops.kernel import compute_type
from passes.ops.kernel.nested import exact_shape
from passes.transforms.autofuse.fusion.pairs import Pair, Refused
from passes.transforms.autofuse.kernel_nodes import PART_SIZES, is_blocked, tensor_at
from passes.transforms.operators._vocabulary import STREAM_LABEL

MOST_INPUTS = 8
MOST_NODES_AFTER_REDUCE = 3
MOST_OUTPUT_BYTES = 13 * 2**30


def require_fusible(pair: Pair, most_nodes: int) -> None:
    """Raises `Refused` for the first condition that fails. Cycles are left to the caller."""
    first, second = pair.first, pair.second
    _dense_memory(pair)
    if not pair.links and size_in_bytes(pair.graph, pair.results, {}) > MOST_OUTPUT_BYTES:
        raise Refused("NF1003", "they only share an input, and their results exceed 13 GiB")
    _reduces(pair)
    _slices(pair)
    _transposes(pair)
    if first.kinds == second.kinds == {"reshape"}:
        raise Refused("", "both only reshape")
    for attribute, code in (("_op_vectorcore_num", "NF1025"), (STREAM_LABEL, "")):
        if first.node.attrs.get(attribute) != second.node.attrs.get(attribute):
            raise Refused(code, f"they differ in the attribute {attribute}")
    if (nodes := sum((*first.node.attrs[PART_SIZES], *second.node.attrs[PART_SIZES]))) > most_nodes:
        raise Refused("NF1010", f"their parts have {nodes} nodes together, more than {most_nodes}")
    _axes(pair)
    inputs = {each for each in (*first.sources, *second.sources) if each.node != first.node.id}
    if len(inputs) > MOST_INPUTS:
        raise Refused("NF1007", f"the result would have {len(inputs)} inputs, more than {MOST_INPUTS}")


def size_in_bytes(graph: Graph, ports: Iterable[Port], sizes: Mapping[str, int]) -> int:
    """Of these tensors together. A symbol without a size counts as 1."""
    total = 0
    for tensor in (tensor_at(graph, each) for each in ports):
        elements = prod(exact_shape(tensor) or ())
        known = substitute(elements, {name: sizes.get(name, 1) for name in symbols_in(elements)})
        total += dtypes.size_in_bytes(tensor.dtype, int(known) if isinstance(known, int) else 1) or 0
    return total


def _dense_memory(pair: Pair) -> None:
    for node in (pair.first.node, pair.second.node):
        for tensor in (*node.tensors, *(each.tensor for each in node.inputs)):
            if tensor and is_blocked(tensor):
                raise Refused(
                    "", f"{node.name} has a tensor in {tensor.format}, and a kernel takes memory to be dense"
                )


def _reduces(pair: Pair) -> None:
    first, second = pair.first, pair.second
    if "reduce" in first.kinds | second.kinds and pair.shared_inputs:
        names = listed([pair.graph.node(each.node).name for each in pair.shared_inputs])
        raise Refused("NF1021", f"one holds a reduce, and both read {names}")
    if "reduce" not in first.kinds:
        return
    if not second.is_plain:
        raise Refused(
            "NF1031",
            f"only elementwise ops may follow a reduce, and the second holds a {_special(second.kinds)}",
        )
    assert first.node.kernel is not None and second.node.kernel is not None
    after = _computing(_after_reduce(first.node.kernel)) + _computing(second.node.kernel.nodes)
    if after > MOST_NODES_AFTER_REDUCE:
        raise Refused("NF1031", f"{after} nodes would follow the reduce, more than {MOST_NODES_AFTER_REDUCE}")


def _special(kinds: frozenset[str]) -> str:
    return " and a ".join(sorted(kinds - {"pointwise", "reshape"}))


def _after_reduce(kernel: Graph) -> list[Node]:
    """What reads the reduce's result, with the Scalars and Broadcasts that only such nodes need."""
    reduces = [node for node in kernel.nodes if compute_type(node.op) == "reduce"]
    ids = {each.id for each in reduces}
    paths = (ancestry(kernel, [node]) for node in kernel.nodes if node.op == "Store")
    involved = {each for path in paths if path & ids for each in path}
    return [kernel.node(each) for each in involved - ancestry(kernel, reduces)]


def _computing(nodes: Iterable[Node]) -> int:
    return sum(node.op not in ("Data", "Load", "Store", "Output") for node in nodes)


def _slices(pair: Pair) -> None:
    first, second = pair.first, pair.second
    for member in (first, second):
        if "slice" in member.kinds and any(map(member.stretches, member.accesses)):
            raise Refused("NF1047", f"{member.node.name} both slices and broadcasts")
    if "slice" in first.kinds and any(
        second.stretches(each) or second.transposes(each) for each in pair.links
    ):
        raise Refused("NF1047", "the second broadcasts or transposes a sliced value")
    if "slice" in first.kinds & second.kinds and not pair.links:
        raise Refused("NF1023", "both slice, and they only share an input")
    if "slice" in second.kinds - first.kinds:
        for link in pair.links:
            read = prod(second.nest.sizes[axis] for axis in link.strides(second.nest.sizes))
            if read != prod(first.nest.sizes[axis] for axis in first.nest.results[link.source.output].axes):
                raise Refused("NF1026", "the second slices a value that the first computes whole")


def _transposes(pair: Pair) -> None:
    first, second = pair.first, pair.second
    if "transpose" not in first.kinds | second.kinds:
        return
    partner = second if "transpose" in first.kinds else first
    if not pair.links:
        raise Refused("", "one holds a transpose, and they only share an input")
    if not partner.is_plain:
        raise Refused(
            "NF1022",
            f"a transpose joins only elementwise ops, and the other holds a {_special(partner.kinds)}",
        )
    if partner is first and any(pair.has_other_readers(each.source) for each in pair.links):
        raise Refused("", "the transpose is not the only reader of the first")
    if partner is first and not first.accesses:
        raise Refused("", "the first has no Load for the transpose to move to")
    if any(map(partner.has_view, partner.accesses)):
        raise Refused("", f"one holds a transpose, and {partner.node.name} broadcasts an input")


def _axes(pair: Pair) -> None:
    first, second = pair.first, pair.second
    order = [partner for _, partner in sorted(pair.axis_map.items())]
    may_reorder = pair.links and "reduce" not in first.kinds and not any(map(first.has_view, first.accesses))
    if order != sorted(order) and not may_reorder:
        raise Refused("NF1006", "their axes lie in different orders")
    if "reduce" not in first.kinds and any(
        second.has_view(each) and pair.has_other_readers(each.source) for each in pair.links
    ):
        raise Refused("NF1006", "the second broadcasts or transposes a value that others read too")
