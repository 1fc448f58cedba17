"""The text on nodes and edges."""

from passes import Constant, Node, Tensor, View
from workbench.wording import short_dtype, shortened, sizes

SIGNS = {"added": "+", "removed": "−", "changed": "~", "rewired": "↪"}
_SHOWN_ELEMENTS = 6


def node_label(node: Node, mark: str) -> str:
    """Marks are told by sign as well as by colour."""
    holds = " ▸" if node.subgraphs or node.kernel is not None else ""
    return f"{SIGNS.get(mark, '')} {shortened(node.op, 18)}{holds}".strip()


def node_caption(node: Node) -> str:
    return shortened(" ".join(node.name.split()), 24)


def output_label(node: Node, index: int, width: int) -> str:
    """Up to two lines of `width` characters: dtype, format and shape, and the value if it is small."""
    if index >= len(node.outputs):
        return ""
    output = node.outputs[index]
    if isinstance(output, View):
        parts = [short_dtype(output.dtype), sizes(output.repeats) if output.axes else ""]
    else:
        parts = [
            f"{short_dtype(output.dtype)} {'' if output.format == 'ND' else output.format}".strip(),
            _shape(output),
        ]
    line = " ".join(parts).strip()
    value = _value(node, output)
    if value and len(line) <= width:
        parts = [line, f"= {value}"]
    elif len(line) <= width:
        parts = [line]
    return "\n".join(part if len(part) <= width else part[: width - 1] + "…" for part in parts if part)


def _shape(tensor: Tensor) -> str:
    if tensor.symbolic_shape is not None and tensor.shape == tensor.model_shape:
        return sizes(tensor.symbolic_shape)
    return "[?…]" if tensor.shape == (-2,) else sizes(tensor.shape)


def _value(node: Node, output: Tensor | View) -> str:
    if isinstance(output, Tensor) and output.symbolic_value is not None:
        text = sizes(output.symbolic_value[: _SHOWN_ELEMENTS * 2])
        return text[1:-1] if output.symbolic_shape == () else text
    value = node.attrs.get("value")
    if isinstance(value, Constant) and value.size <= _SHOWN_ELEMENTS and (array := value.array()) is not None:
        text = ",".join(
            f"{each:g}" if isinstance(each, float) else str(each) for each in array.reshape(-1).tolist()
        )
        return f"[{text}]" if value.shape else text
    return value if node.op == "Scalar" and isinstance(value, str) else ""
