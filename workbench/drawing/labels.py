"""The text on nodes and edges."""

import re
import textwrap

from passes import Constant, Node, Tensor, View
from workbench.wording import short_dtype, short_name, shortened, sizes

SIGNS = {"added": "+", "removed": "−", "changed": "~", "rewired": "↪"}
CHARACTER_WIDTH = 6.6
"""Of the monospaced type of edge labels, and about that of captions."""
_SHOWN_ELEMENTS = 6
_LINE_CHARACTERS = 25
_PORT_CHARACTERS = 14
"""Where several outputs stand side by side."""


def node_label(node: Node, mark: str) -> str:
    """Marks are told by sign as well as by colour."""
    holds = " ▸" if node.subgraphs or node.kernel is not None else ""
    return f"{SIGNS.get(mark, '')} {shortened(node.op, 18)}{holds}".strip()


def node_caption(node: Node) -> str:
    return short_name(" ".join(node.name.split()), 24)


def output_label(node: Node, index: int) -> str:
    """Up to two lines: dtype, format and shape, and the value if it is small."""
    if index >= len(node.outputs):
        return ""
    output = node.outputs[index]
    width = _LINE_CHARACTERS if len(node.outputs) == 1 else _PORT_CHARACTERS
    if isinstance(output, View):
        parts = [short_dtype(output.dtype), sizes(output.repeats) if output.axes else ""]
    else:
        parts = [
            f"{short_dtype(output.dtype)} {'' if output.format == 'ND' else output.format}".strip(),
            _shape(output),
        ]
    line = " ".join(parts).strip()
    value = _value(node, output)
    if len(line) <= width:
        parts = [line, value and f"= {value}"]
    elif len(parts[1]) > width:
        first, *rest = textwrap.wrap(line, width, break_long_words=False)
        parts = [first, " ".join(rest)]
    return "\n".join(part if len(part) <= width else part[: width - 1] + "…" for part in parts if part)


def label_width(node: Node) -> float:
    """Of the longest line under any of its outputs."""
    lines = (line for index in range(len(node.outputs)) for line in output_label(node, index).splitlines())
    return max(map(len, lines), default=0) * CHARACTER_WIDTH


def text_width(node: Node) -> float:
    """Of the text inside it, with a sign in front."""
    return max(len(node_label(node, "added")) * 7.8, len(node_caption(node)) * 6.0)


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
    if node.op != "Scalar" or not isinstance(value, str):
        return ""
    # Lowering writes a float with 20 decimals.
    return f"{float(value):g}" if re.fullmatch(r"-?[0-9]\.[0-9]{20}e[+-][0-9]+", value) else value
