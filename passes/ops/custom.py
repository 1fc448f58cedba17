"""Ops that a plugin adds."""

import inspect
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from passes._support.cancelling import Cancelled
from passes._support.errors import Error
from passes.ir import Array
from passes.ops import dims
from passes.ops.registry import Call, Dims, Invalid, Operand, Unsupported, evaluation, shape_rule
from passes.ops.signatures import REQUIRED, SIGNATURES, Signature, defaults_of


class Op:
    """An op of a plugin's own, named after its class. A subclass has either method, or both:

    - ``evaluate(self, x, bias=None, *, alpha=1.0)`` takes arrays and returns one, or a tuple of them.
    - ``infer`` takes the same with an `Operand` for each array, and returns the same way. Without it, the
      result has the dtype and shape of input 0.

    The positional parameters are the op's inputs, and the keyword-only ones its attributes.
    """

    name: ClassVar[str]

    if TYPE_CHECKING:
        # Each subclass has parameters of its own.
        def evaluate(self, *args: Any, **kwargs: Any) -> Any: ...
        def infer(self, *args: Any, **kwargs: Any) -> Any: ...

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.name = vars(cls).get("name", cls.__name__)

    def __init__(self, call: Call) -> None:
        self._call = call

    def broadcast(self, *shapes: Dims) -> Dims:
        """For `infer`: the shape that several broadcast to, also with unknown and symbolic dims."""
        return dims.broadcast(self._call, *shapes)


def define(kinds: Iterable[type[Op]]) -> Callable[[], None]:
    """Enter ops in the tables, for the whole process. Returns a function that takes them out again."""
    entries: list[tuple[dict[str, Any], str, Any]] = []
    for kind in kinds:
        entries += [
            (SIGNATURES, kind.name, signature_of(kind)),
            (shape_rule.by_op, kind.name, partial(_infer, kind)),
            (evaluation.by_op, kind.name, partial(_evaluate, kind) if hasattr(kind, "evaluate") else None),
        ]
    earlier = [(table, name, table.get(name)) for table, name, _ in entries]
    _enter(entries)
    return partial(_enter, earlier)


def _enter(entries: Iterable[tuple[dict[str, Any], str, Any]]) -> None:
    for table, name, entry in entries:
        if entry is None:
            table.pop(name, None)
        else:
            table[name] = entry


def signature_of(kind: type[Op]) -> Signature:
    if (method := getattr(kind, "evaluate", None) or getattr(kind, "infer", None)) is None:
        raise Error(f"The op {kind.name} needs a method evaluate(self, x, ...), infer(self, x, ...) or both.")
    inputs, attrs = [], {}
    for each in list(inspect.signature(method).parameters.values())[1:]:
        if each.kind is each.KEYWORD_ONLY:
            attrs[each.name] = REQUIRED if each.default is each.empty else each.default
        elif each.kind is not each.VAR_KEYWORD:
            mark = "*" if each.kind is each.VAR_POSITIONAL else "" if each.default is each.empty else "?"
            inputs.append(each.name + mark)
    return Signature(tuple(inputs), attrs)


def _infer(kind: type[Op], call: Call) -> list[Operand]:
    if not hasattr(kind, "infer"):
        return [Operand(call.dtype(0), call.input(0).shape)]
    for index, each in enumerate(call.inputs):
        if each:
            call.shape(index)  # Where a rank is unknown, this has the rule tried with each.
    results = _applied(kind(call).infer, call, list(call.inputs))
    if not all(isinstance(each, Operand) for each in results):
        raise Unsupported(f"{kind.name}.infer must return passes.Operand(dtype, shape) for each output")
    return [Operand(each.dtype, None if each.shape is None else tuple(each.shape)) for each in results]


def _evaluate(kind: type[Op], call: Call) -> list[Array]:
    arrays = [call.value(index) if each else None for index, each in enumerate(call.inputs)]
    return [np.asarray(each) for each in _applied(kind(call).evaluate, call, arrays)]


def _applied(method: Callable[..., Any], call: Call, inputs: list[Any]) -> list[Any]:
    """A ValueError says that the node is wrong. Any other exception is the plugin's own fault."""
    parameters = inspect.signature(method).parameters.values()
    wanted = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    attrs = {**defaults_of(call.op), **call.attrs}
    while inputs and inputs[-1] is None:
        inputs.pop()
    try:
        results = method(*inputs, **{name: attrs[name] for name in wanted if name in attrs})
    except (Unsupported, Invalid, Cancelled):
        raise
    except ValueError as error:
        raise Invalid(str(error)) from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        place = f" in line {frames[0].lineno}" if frames else ""
        raise Unsupported(f"{method.__qualname__} raised {type(error).__name__}{place}: {error}") from error
    if results is None:
        raise Unsupported(f"{method.__qualname__} returned nothing")
    return list(results) if isinstance(results, tuple | list) else [results]
