"""The functions of ``ge.es.math``, ``nn``, ``all`` and ``custom``: one for each op."""

from collections.abc import Callable, Sequence
from inspect import Parameter
from inspect import Signature as Parameters
from types import SimpleNamespace
from typing import Any

from passes.ir import DTypeCode
from passes.ops.signatures import REQUIRED, SIGNATURES, Signature
from passes.plugins.ge.builder import GraphBuilder, TensorHolder
from passes.plugins.ge.handles import Graph
from passes.plugins.ge.tensors import attribute_for_graph


def op_function(op: str) -> Callable[..., Any]:
    """For an op without a signature, positional arguments are its inputs and keywords its attributes."""

    def function(*args: Any, **kwargs: Any) -> Any:
        if op in SIGNATURES:
            return _declared(op, SIGNATURES[op], args, kwargs)
        if any(isinstance(each, Graph) for each in (*args, *kwargs.values())):
            raise NotImplementedError(
                f"The stand-in for the ge package has no ops with subgraphs, such as {op}."
            )
        inputs = [item for each in args for item in (each if _holds_holders(each) else [each])]
        return _add(op, inputs, {name: _attribute(name, value) for name, value in kwargs.items()}, 1)[0]

    function.__name__ = function.__qualname__ = op
    return function


def _declared(op: str, signature: Signature, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    dynamic = [f"{each[:-1]}_num" for each in signature.outputs if each.endswith("*")]
    names = [*(each.rstrip("?*") for each in signature.inputs), *dynamic, *signature.attrs]
    # A parameter may be called "else", which Python's own binding refuses.
    parameters = Parameters(
        [Parameter(f"{each}_", Parameter.POSITIONAL_OR_KEYWORD) for each in dict.fromkeys(names)]
    )
    try:
        bound = parameters.bind_partial(*args, **{f"{name}_": value for name, value in kwargs.items()})
    except TypeError as error:
        cause = str(error).replace("_'", "'")
        raise TypeError(f"{op}({signature}): {cause}") from None
    given = {name[:-1]: value for name, value in bound.arguments.items() if value is not None}
    required = [each.rstrip("*") for each in signature.inputs if not each.endswith("?")]
    required += [*dynamic, *(name for name, default in signature.attrs.items() if default is REQUIRED)]
    if missing := [name for name in required if name not in given]:
        raise TypeError(f"{op}({signature}) needs {', '.join(missing)}")
    inputs = [
        item
        for each in signature.inputs
        for item in (given[each[:-1]] if each.endswith("*") else [given.get(each.rstrip("?"))])
    ]
    attrs = {
        name: _attribute(name, given.get(name, default), default) for name, default in signature.attrs.items()
    }
    results = _add(op, inputs, attrs, given[dynamic[0]] if dynamic else len(signature.outputs))
    if dynamic:
        return results
    return (
        results[0]
        if len(results) == 1
        else SimpleNamespace(**dict(zip(signature.outputs, results, strict=True)))
    )


def _attribute(name: str, value: Any, default: Any = None) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(attribute_for_graph, value))
    if name == "dst_type":
        return DTypeCode(value)
    return attribute_for_graph(float(value) if isinstance(default, float) else value)


def _holds_holders(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(each, TensorHolder) for each in value)


def _add(op: str, inputs: Sequence[Any], attrs: dict[str, Any], outputs: int) -> list[TensorHolder]:
    builders: list[GraphBuilder] = [
        each.get_owner_builder() for each in inputs if isinstance(each, TensorHolder)
    ]
    if not builders:
        raise ValueError(f"{op} needs a TensorHolder among its inputs")
    holders = [None if each is None else builders[0]._holder(each) for each in inputs]
    return builders[0]._add_op(op, holders, attrs, outputs)
