"""Finds the tensors that onnxruntime holds in its blocked layout, which the file describes as plain ones."""

from collections.abc import Sequence

from passes._support.slow_imports import nx
from passes.ir import Input, Node, Port, Tensor
from passes.ir.records import updated
from passes.ops.onnx_nodes import DOMAIN, onnx_name
from passes.ops.onnx_only.blocked import BLOCK_SIZE, NCHWC, SHOWN, as_nchwc

_NARROW, _WIDE = 8, 16
"""onnxruntime's block sizes: 8 with AVX2, and 16 with AVX-512."""
_SEE_ELEMENTS_AS_STORED = ("Reshape", "NetOutput")


def with_blocked_tensors(nodes: Sequence[Node]) -> Sequence[Node]:
    """The nodes have their positions as ids, and follow their producers."""
    if not any(map(_is_blocked_op, nodes)):
        return nodes
    ports = _blocked_ports(nodes)
    block, remark = _block_size(nodes, ports)

    def described(port: Port | None, tensor: Tensor) -> Tensor:
        return as_nchwc(tensor, block, remark) if port in ports else tensor

    return [
        updated(
            node,
            inputs=tuple(Input(port, tensor and described(port, tensor)) for port, tensor in node.inputs),
            outputs=tuple(described(node.port(index), tensor) for index, tensor in enumerate(node.tensors)),
            attrs={**node.attrs, BLOCK_SIZE: block} if _is_blocked_op(node, "ReorderInput") else node.attrs,
        )
        for node in nodes
    ]


def _is_blocked_op(node: Node, name: str = "") -> bool:
    return node.attrs.get(DOMAIN) == NCHWC and name in ("", onnx_name(node.op))


def _blocked_ports(nodes: Sequence[Node]) -> set[Port]:
    """A plain op among blocked tensors, such as Add, passes the layout on, so its ends are alike.

    Where a Reshape looks into the blocks, all tensors that must be alike stay as the file describes them.
    """
    alike: nx.Graph[Port] = nx.Graph()
    exposed: set[Port] = set()
    for node in nodes:
        sources = [source for _, source in node.connected()]
        if _is_blocked_op(node):
            alike.add_nodes_from([] if _is_blocked_op(node, "ReorderOutput") else [node.port()])
        elif blocked := [source for source in sources if source in alike]:
            others = [each for each in sources if each not in alike and nodes[each.node].op != "Const"]
            if others or node.op in _SEE_ELEMENTS_AS_STORED or len(node.outputs) != 1:
                exposed.update(blocked)
            else:
                alike.add_edges_from((node.port(), source) for source in blocked)
    return {port for group in nx.connected_components(alike) if exposed.isdisjoint(group) for port in group}


def _block_size(nodes: Sequence[Node], ports: set[Port]) -> tuple[int, str]:
    """Filters are padded to whole blocks, which may rule one of the two sizes out."""
    padded: list[int] = []
    made: dict[Port, int] = {}
    padding = 0
    for node in nodes:
        source = node.inputs[0].source if node.inputs else None
        if filters := _filter_shape(node):
            padded += filters[: 2 if source in ports and node.attrs.get("group", 1) == 1 else 1]
            made[node.port()] = filters[0]
        elif source in made and _is_blocked_op(node, "ReorderOutput"):
            kept = node.attrs.get("channels")
            padding = max(padding, made[source] - kept if isinstance(kept, int) else 0)
        elif source in made and node.port() in ports and node.op != "ConcatD":
            made[node.port()] = made[source]
    if any(channels % _WIDE for channels in padded):
        return _NARROW, f"blocks of {_NARROW}, {SHOWN}"
    if padding >= _NARROW:
        return _WIDE, f"blocks of {_WIDE}, {SHOWN}"
    return _WIDE, f"blocks of {_WIDE} are assumed; the file would fit {_NARROW} as well"


def _filter_shape(node: Node) -> tuple[int, ...]:
    filters = node.inputs[1].tensor if _is_blocked_op(node, "Conv") and len(node.inputs) > 1 else None
    return filters.shape if filters and len(filters.shape) == 4 and min(filters.shape) > 0 else ()
