"""What a drawing says of a tensor."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from passes import Axis, Constant, Error, Expr, Graph, Node, Tensor, View, formats
from passes._support.slow_imports import sympy
from passes.analysis import InferredTensor
from workbench.wording import UNKNOWN_RANK, short_dtype, shortened, size, symbol_names

LONGEST_SIZE = 6
"""The size of a kernel's axis is spelled out up to this many characters."""
_SHOWN_ELEMENTS = 6
_SHORT_SYMBOL = 3

Dims = tuple[Expr | None, ...]
Letters = tuple[tuple[str, str], ...]
"""Each long symbol with the letter that stands for it."""


class TensorText(NamedTuple):
    dtype: str = ""
    format: str = ""
    """Empty for ND."""
    shape: str = ""
    value: str = ""
    """Only of a few elements."""
    is_inferred: bool = False


def letters_for(graph: Graph) -> Letters:
    """A long symbol gets its initial, or else a letter that is still free."""
    tensors = (each for node in graph.nodes for each in node.outputs if isinstance(each, Tensor))
    dims = dict.fromkeys(dim for each in tensors for dim in each.symbolic_shape or ())
    names = list(dict.fromkeys(name for dim in dims for name in sorted(symbol_names(dim))))
    taken, letters = set(names), []
    for name in names:
        initials = (word[0].upper() for word in re.findall("[A-Za-z]+", name))
        letter = next((each for each in (*initials, *ascii_uppercase) if each not in taken), None)
        if letter and len(name) > _SHORT_SYMBOL:
            taken.add(letter)
            letters.append((name, letter))
    return tuple(letters)


@lru_cache(maxsize=4096)
def dim_text(dim: Expr | None, letters: Letters) -> str:
    if dim is None or isinstance(dim, int):
        return size(dim)
    known: Mapping[str, str] = dict(letters)
    renamed = {each: type(each)(known[each.name]) for each in dim.free_symbols if each.name in known}
    return size(dim.xreplace(renamed)).replace(" ", "")


@lru_cache(maxsize=4096)
def _listed(dims: tuple[Expr | None, ...], letters: Letters) -> str:
    return f"[{','.join(dim_text(dim, letters) for dim in dims)}]"


def _repeats(view: View, letters: Letters, axes: Sequence[Axis]) -> str:
    """A long repeat that is the whole of its axis goes by the name of that axis."""
    texts = [dim_text(each, letters) for each in view.repeats]
    for place, (axis, repeat) in enumerate(zip(view.axes, view.repeats, strict=False)):
        is_long = len(texts[place]) > LONGEST_SIZE
        if is_long and 0 <= axis < len(axes) and _unrounded(axes[axis].size) == repeat:
            texts[place] = axes[axis].name
    return f"[{','.join(texts)}]"


@lru_cache(maxsize=1024)
def _unrounded(amount: Expr) -> Expr:
    """A split rounds the size of its outer axis up, and not the repeats along it."""
    return amount if isinstance(amount, int) else amount.replace(sympy.ceiling, lambda inner: inner)


def adds_to(tensor: Tensor, inferred: InferredTensor) -> bool:
    """Whether inference knows more of the shape than the graph says."""
    if inferred.shape is None or tensor.symbolic_shape is not None:
        return False
    if (shape := tensor.model_shape) == (-2,):
        return True
    pairs = zip(shape, inferred.shape, strict=False)
    return len(shape) == len(inferred.shape) and any(own < 0 and dim is not None for own, dim in pairs)


def stored_dims(tensor: Tensor, dims: Dims) -> Dims:
    """The stored shape that follows from these origin dims. A symbol carries over where its axis is whole."""
    if tensor.shape == tensor.model_shape and tensor.origin_format in (tensor.format, "ND"):
        return dims
    try:
        stored = formats.stored_tensor(
            tensor.origin_format,
            [dim if isinstance(dim, int) else -1 for dim in dims],
            tensor.format,
            tensor.dtype,
            reshape_type=tensor.reshape_type,
            groups=tensor.groups,
            c0=tensor.c0,
        )
    except Error:
        return tensor.shape
    whole = {(axis.name,): dim for axis, dim in zip(formats.origin_axes(stored), dims, strict=True)}
    return tuple(
        whole.get(axis.origins) if axis.size is None and axis.origins == (axis.name,) else axis.size
        for axis in formats.stored_axes(stored)
    )


def tensor_text(
    node: Node,
    index: int,
    inferred: Sequence[InferredTensor] = (),
    letters: Letters = (),
    *,
    origin: bool = False,
    axes: Sequence[Axis] = (),
) -> TensorText:
    """Of one output. What the graph says comes before what is inferred. `origin` asks for that shape."""
    if index >= len(node.outputs):
        return TensorText()
    output, found = node.outputs[index], inferred[index] if index < len(inferred) else None
    if isinstance(output, View):
        shape = _repeats(output, letters, axes) if output.axes else ""
        return TensorText(short_dtype(output.dtype), "", shape, _constant(node))
    dims: tuple[Expr | None, ...] = output.model_shape if origin else output.shape
    if output.symbolic_shape is not None and dims == output.model_shape:
        dims = output.symbolic_shape
    is_inferred = found is not None and adds_to(output, found)
    if found and found.shape is not None and is_inferred:
        dims = found.shape if origin else stored_dims(output, found.shape)
    dtype = found.dtype if found and output.dtype == "undefined" else output.dtype
    elements = output.symbolic_value if output.symbolic_value is not None else found and found.value
    value = _constant(node)
    if elements is not None and not value:
        value = shortened(_listed(elements, letters), 40)
        value = value if dims else value[1:-1]
    return TensorText(
        "" if dtype == "undefined" else short_dtype(dtype),
        "" if output.format == "ND" else output.format,
        UNKNOWN_RANK if dims == (-2,) else _listed(dims, letters),
        value,
        is_inferred,
    )


def _constant(node: Node) -> str:
    value = node.attrs.get("value")
    if isinstance(value, Constant) and value.size <= _SHOWN_ELEMENTS and (array := value.array()) is not None:
        text = ",".join(map(_number, array.reshape(-1).tolist()))
        return f"[{text}]" if value.shape else text
    if node.op != "Scalar" or not isinstance(value, str):
        return ""
    # Lowering writes a float with 20 decimals.
    return f"{float(value):g}" if re.fullmatch(r"-?[0-9]\.[0-9]{20}e[+-][0-9]+", value) else value


def _number(value: object) -> str:
    if isinstance(value, int) and abs(value) >= 2**63 - 1:
        return "∞" if value > 0 else "-∞"  # How exporters say "to the end".
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())
