from collections import Counter, defaultdict
from collections.abc import Iterator

from passes._support.wording import count, listed
from passes.engine import Declined, Pass, Rewriter, option
from passes.ir import Expr, Node, NodeId, Port
from passes.ir.expressions import settle, substitute, symbols_in, to_text
from passes.ir.origins import ORIGINAL_TYPES
from passes.ops.kernel.nested import SYMBOLS, symbols_shown_by, symbols_text
from passes.transforms.autofuse import kernel_nodes
from passes.transforms.autofuse.formulas import LoopNest
from passes.transforms.autofuse.fusion.conditions import require_fusible, size_in_bytes
from passes.transforms.autofuse.fusion.order import Order
from passes.transforms.autofuse.fusion.pairs import Member, Pair, Refused, traffic_bytes
from passes.transforms.autofuse.kernel_graphs import Unreadable, build_kernel, read_kernel
from passes.transforms.operators._deletion import copy_control_successors

MOST_ROUNDS = 10
NEAREST_SIBLINGS = 8
_MOST_REASONS = 4

_Ids = tuple[NodeId, NodeId]


class FuseKernels(Pass):
    """Fuses kernels that touch the same tensor, a pair at a time, so that less goes through memory.

    A pair is vertical if the second reads the first: the value is then computed in place, and stored only if
    something else reads it. It is horizontal if the two only share an input, which is then loaded once. Each
    round fuses the pairs that share the most bytes first. Refusals carry the original's codes, such as
    NF1021.
    """

    departures = (
        "Axes are paired by the index that they count, where the original pairs them by size, which is "
        "ambiguous for a square matrix.",
        "Symbolic sizes are ordered by their hints, where the original leaves their order open.",
        f"Of the kernels that read one tensor, each is tried with the next {NEAREST_SIBLINGS} in a round, "
        "not with all.",
        "A kernel that slices a result of another is never fused with it, and nor are blocked tensors.",
    )

    max_fusion_size: int = option("the most nodes that the parts of a kernel may have together", 64)

    def run(self, edit: Rewriter) -> None:
        fusion = _Fusion(edit, self.max_fusion_size)
        for _ in range(MOST_ROUNDS):
            if not fusion.round():
                break
        else:
            edit.report("note", None, f"Fusion stopped after {MOST_ROUNDS} rounds, as the original does.")
        fusion.decline_the_rest()


class _Fusion:
    def __init__(self, edit: Rewriter, most_nodes: int) -> None:
        self._edit = edit
        self._most_nodes = most_nodes
        self._order = Order(edit.graph)
        self._number = kernel_nodes.next_number(edit.graph)
        self._members: dict[NodeId, Member] = {}
        self._fused_into: dict[NodeId, NodeId] = {}
        self._refusals: dict[_Ids, str] = {}
        self._kernels: dict[NodeId, None] = {}
        for node in edit.graph.nodes_in():
            if node.kernel is None:
                continue
            try:
                if not kernel_nodes.is_lowered(node):
                    raise Unreadable("lower-to-kernels did not make it")
                if node.attrs.get(SYMBOLS) != symbols_text(node):
                    raise Unreadable("its shapes have been set anew since it was lowered")
                self._member(node.id)
                self._kernels[node.id] = None
            except Unreadable as reason:
                edit.decline(node, Declined(str(reason)))

    def round(self) -> bool:
        """Tests all pairs, and fuses those that pass, best first. Tells whether there was one."""
        self._refusals.clear()
        ranked = sorted((self._rank(pair), ids) for ids in self._candidates() if (pair := self._tested(*ids)))
        number = self._number
        for _, ids in ranked:
            first, second = sorted(map(self._current, ids), key=self._order.position.__getitem__)
            if (
                first == second
                or (first, second) in self._refusals
                or not (pair := self._tested(first, second))
            ):
                continue
            if third := self._order.node_between(self._edit.graph, first, second):
                cycle = Refused("NF1002", f"{third.name} lies between them, so fusing would make a cycle")
                self._refusals[first, second] = str(cycle)
            else:
                self._fuse(pair)
        return self._number > number

    def decline_the_rest(self) -> None:
        graph = self._edit.graph
        partners: dict[NodeId, dict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
        for (first, second), reason in self._refusals.items():
            if first in graph and second in graph:
                partners[first]["after", reason].append(graph.node(second).name)
                partners[second]["before", reason].append(graph.node(first).name)
        for each in self._kernels:
            reasons = [
                f"with {listed(names, 2)} {place} it, as {reason}"
                for (place, reason), names in partners[each].items()
            ]
            if (more := len(reasons) - _MOST_REASONS) > 0:
                reasons[_MOST_REASONS:] = [f"and {count(more, 'more reason')}"]
            text = (
                f"it does not fuse {'; '.join(reasons)}"
                if reasons
                else "it shares no tensor with another kernel (NF1001)"
            )
            self._edit.decline(graph.node(each), Declined(text, met=bool(reasons)))

    def _candidates(self) -> Iterator[_Ids]:
        readers: dict[Port, list[NodeId]] = defaultdict(list)
        for each in sorted(self._kernels, key=self._order.position.__getitem__):
            partners: dict[NodeId, None] = {}
            for source in self._member(each).sources:
                producer = [source.node] if source.node in self._kernels else []
                partners.update(dict.fromkeys((*producer, *readers[source][-NEAREST_SIBLINGS:])))
                readers[source].append(each)
            yield from ((partner, each) for partner in partners)

    def _member(self, kernel: NodeId) -> Member:
        node = self._edit.graph.node(kernel)
        if kernel not in self._members or self._members[kernel].node is not node:
            assert node.kernel is not None
            self._members[kernel] = Member(
                node, read_kernel(node.kernel, [each.source for each in node.inputs])
            )
        return self._members[kernel]

    def _current(self, kernel: NodeId) -> NodeId:
        while kernel in self._fused_into:
            kernel = self._fused_into[kernel]
        return kernel

    def _tested(self, first: NodeId, second: NodeId) -> Pair | None:
        pair = Pair(self._edit.graph, self._member(first), self._member(second))
        self._edit.visit(pair.second.node)
        try:
            require_fusible(pair, self._most_nodes)
        except Refused as reason:
            self._refusals[first, second] = str(reason)
            return None
        return pair

    def _rank(self, pair: Pair) -> tuple[int, int, int]:
        shared = {*pair.shared_inputs, *(each.source for each in pair.links)}
        first, second = (self._order.position[each.node.id] for each in (pair.first, pair.second))
        return -size_in_bytes(pair.graph, shared, pair.graph.header.hints), second - first, first

    def _fuse(self, pair: Pair) -> None:
        edit, graph, first, second = self._edit, pair.graph, pair.first.node, pair.second.node
        nest, attrs = pair.fused(), kernel_nodes.fused_attrs(first, second)
        name = kernel_nodes.kernel_node_name(str(self._number), Counter(attrs[ORIGINAL_TYPES]).items())
        self._number += 1
        sources = [
            source for each in (first, second) for _, source in each.connected() if source.node != first.id
        ]
        used = set(nest.sources())
        loaded = [each for each in dict.fromkeys(sources) if each in used]
        kernel = build_kernel(f"{name}_graph", nest, loaded)
        outputs = [kernel_nodes.tensor_at(graph, each) for each in pair.results]
        shown_at = {
            symbol: at for at in sources for symbol in symbols_shown_by(kernel_nodes.tensor_at(graph, at))
        }
        waits_for = dict.fromkeys(
            each for each in (*first.control_inputs, *second.control_inputs) if each != first.id
        )
        fused = edit.add(
            edit.free_name(name),
            kernel_nodes.KERNEL_OP,
            kernel_nodes.kernel_inputs(graph, loaded, kernel, outputs, shown_at),
            outputs,
            attrs,
            after=second,
            control_inputs=tuple(waits_for),
            kernel=kernel,
        )
        edit.update_attrs(fused, **{SYMBOLS: symbols_text(fused)})
        self._order.merge(graph, first.id, second.id, fused.id)
        for output, result in enumerate(pair.results):
            edit.replace_uses(result, fused.port(output))
        for each in (second, first):
            copy_control_successors(edit, each, fused)
            edit.remove(each)
            del self._kernels[each.id], self._members[each.id]
            self._fused_into[each.id] = fused.id
        self._kernels[fused.id] = None
        edit.explain(fused, f"fused from {first.name} and {second.name}")
        direction = "vertically" if pair.links else "horizontally"
        edit.step(f"Fuse {_types_text(first)} with {_types_text(second)} {direction}", _reason(pair, nest))


def _types_text(node: Node) -> str:
    types = node.attrs[ORIGINAL_TYPES]
    return "+".join(types if len(types) <= 3 else (types[0], "…", types[-1]))


def _reason(pair: Pair, fused: LoopNest) -> str:
    first, second = pair.first.node.name, pair.second.node.name
    parts = []
    if pair.links:
        is_kept = any(each.source in pair.results for each in pair.links)
        fate = "It is still stored for its other readers." if is_kept else "It is no longer stored."
        parts.append(f"{second} now computes the result of {first} in place, instead of loading it. {fate}")
    if pair.shared_inputs:
        parts.append(f"Both read {listed([pair.graph.node(each.node).name for each in pair.shared_inputs])}.")
    saved = settle(traffic_bytes(pair.first.nest) + traffic_bytes(pair.second.nest) - traffic_bytes(fused))
    return " ".join((*parts, f"This saves {_bytes_text(saved, pair)}."))


def _bytes_text(size: Expr, pair: Pair) -> str:
    if isinstance(size, int):
        return f"{size:,} bytes of memory traffic"
    hints = {name: hint for name, hint in pair.graph.header.hints.items() if name in symbols_in(size)}
    text, sample = f"{to_text(size)} bytes of memory traffic", substitute(size, hints)
    sizes = listed([f"{name} = {hint}" for name, hint in hints.items()])
    return f"{text}: {sample:,} with {sizes}" if isinstance(sample, int) else text
