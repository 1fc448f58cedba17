"""Puts a replacement in the place of a match, and removes what is then dead."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from passes import ops
from passes.engine.outcomes import PassFailed
from passes.engine.patterns.describing import agree, inferred, merged, type_text
from passes.engine.patterns.terms import Literal, OpCall, Output, Term, in_order
from passes.engine.patterns.values import Refused, Value
from passes.engine.rewriter import Rewriter
from passes.ir import UNKNOWN_RANK, Constant, Input, Node, NodeId, Port, Tensor, dtypes
from passes.ir.origins import origin_records
from passes.ir.records import updated
from passes.ops.onnx_nodes import is_input_default
from passes.ops.signatures import SIGNATURES
from passes.ops.structure import GRAPH_INPUTS

_SAME_DTYPE_INPUTS = ("x1", "x2", "then", "else", "clip_value_min", "clip_value_max", "constant_values")


class Replacement:
    """One rewrite: `add` the new nodes, `relink` the readers, then `clean_up`."""

    def __init__(self, edit: Rewriter, matched: Sequence[Node], outputs: Sequence[Port]) -> None:
        self._edit = edit
        self._matched = matched
        self._inside = {node.id for node in matched}
        self._outputs = outputs
        self._root = self._last = edit.graph.node(outputs[0].node)
        self._readers = [
            [use for use in edit.graph.uses(port) if use.node not in self._inside] for port in outputs
        ]
        self._results: list[Port] = []
        self.added: list[Node] = []

    def add(self, results: Sequence[Term]) -> None:
        terms = in_order(results)
        sizes = {term.call: term.among for term in terms if isinstance(term, Output)}
        ports: dict[Term | None, Port] = {}
        for term in terms:
            if isinstance(term, Value):
                ports[term] = term.port
            elif isinstance(term, Output):
                ports[term] = Port(ports[term.call].node, term.index)
            elif isinstance(term, OpCall):
                ports[term] = self._add_call(term, ports, sizes.get(term, 1)).port()
            elif not isinstance(term, Literal):
                raise PassFailed(
                    "a replacement cannot hold choices, optional parts or names; only a pattern can"
                )
        self._results = [
            self._add_constant(term, self._tensor(old), True).port()
            if isinstance(term, Literal)
            else ports[term]
            for term, old in zip(results, self._outputs, strict=True)
        ]

    def _add_call(self, call: OpCall, ports: dict[Term | None, Port], outputs: int) -> Node:
        edit = self._edit
        given = [self._tensor(ports[each]) for each in call.inputs if each in ports]
        like = given[0] if given else self._tensor(self._outputs[0])
        names = SIGNATURES[call.op].inputs if call.op in SIGNATURES else ()
        alike = {index for index, name in enumerate(names) if name.rstrip("?") in _SAME_DTYPE_INPUTS}
        partner = next(
            (self._tensor(ports[each]) for i, each in enumerate(call.inputs) if i in alike and each in ports),
            like,
        )
        inputs = [
            self._add_constant(each, partner, index in alike)
            if isinstance(each, Literal)
            else self._input(ports.get(each))
            for index, each in enumerate(call.inputs)
        ]
        while inputs and inputs[-1] is None:
            inputs.pop()
        attrs = {name: _attribute(name, value) for name, value in call.attrs.items() if value is not None}
        node = self._add(
            call.op,
            inputs,
            [Tensor.plain(dtypes.UNDEFINED, UNKNOWN_RANK, like.origin_format)] * outputs,
            attrs,
        )
        try:
            edit.explain(node, f"the shape rule of {call.op}")
            return edit.update(node, outputs=inferred(edit.graph, node))
        except ops.Unsupported as why:
            edit.explain(node, f"not inferred: {why}")
            return node
        except ops.Invalid as why:
            raise Refused(f"the replacement's {call.op} would be invalid: {why}", self._root) from None

    def _input(self, port: Port | None) -> Input | None:
        """A constant behind an Identity has a shape, even where the Identity was never inferred."""
        if port is None:
            return None
        value = Value("", port, self._edit.graph)
        shaped = Tensor.plain(value.dtype, value.shape) if value.has_rank else value.tensor
        return Input(port, merged(value.tensor, shaped))

    def _add_constant(self, literal: Literal, like: Tensor, takes_dtype: bool) -> Node:
        """An array keeps its dtype. Python's numbers have none, and take that of the tensor beside them."""
        value, dtype = literal.value, None
        if not isinstance(value, np.ndarray | np.generic):
            is_float, beside = np.asarray(value).dtype.kind == "f", dtypes.describe(like.dtype)
            adapts = beside.is_float if is_float else takes_dtype and beside.numpy is not None
            dtype = like.dtype if adapts else "float32" if is_float else None
        constant = Constant.of(value, dtype)
        return self._add(
            "Const", (), [Tensor.plain(constant.dtype, constant.shape, literal.format)], {"value": constant}
        )

    def _add(
        self, op: str, inputs: Iterable[Node | Input | None], outputs: list[Tensor], attrs: dict[str, Any]
    ) -> Node:
        folder, _, _ = self._root.name.rpartition("/")
        short = op.rpartition(".")[2]
        name = self._edit.free_name(
            f"{folder}/{short}" if folder else f"{self._root.name}_{short}", self._root.scope
        )
        origins = {} if op == "Const" else origin_records(self._matched)
        self._last = self._edit.add(name, op, inputs, outputs, attrs | origins, after=self._last)
        self.added.append(self._last)
        return self._last

    def relink(self) -> None:
        edit, new_ids = self._edit, {node.id for node in self.added}
        for old, new, readers in zip(self._outputs, self._results, self._readers, strict=True):
            was, now = self._tensor(old), self._tensor(new)
            if not agree(was, now):
                cause = f"the replacement would give {type_text(now)} in the place of {type_text(was)}"
                raise Refused(cause, edit.graph.node(old.node))
            if new.node in new_ids:
                self._describe(new, merged(was, now))
            for use in readers:
                edit.connect(new, use.node, use.input)

    def _describe(self, port: Port, tensor: Tensor) -> None:
        if self._edit.graph.node(port.node).op == "Const":
            tensor = updated(self._tensor(port), name=tensor.name)
        self._edit.set_output(port.node, port.output, tensor)
        for use in self._edit.graph.uses(port):
            self._edit.set_input_tensor(use.node, use.input, tensor)

    def clean_up(self) -> list[Node]:
        """Remove the matched nodes that nothing reads, and all that only they read. Returns those."""
        edit, removed = self._edit, []
        before, results = edit.graph, {port.node for port in self._results}
        pending = [node.id for node in self._matched]
        while pending:
            node = edit.graph.get(pending.pop())
            if node and node.id not in results and not edit.graph.uses(node) and self._may_go(node):
                pending += [source.node for _, source in node.connected()]
                edit.remove(node)
                removed.append(before.node(node))
        gone = {node.id for node in removed}
        earlier = [each for node in removed for each in node.control_inputs if each not in gone]
        later = [
            each.id for node in removed for each in before.control_successors(node) if each.id not in gone
        ]
        self._keep_order(earlier, later)
        return removed

    def _may_go(self, node: Node) -> bool:
        is_needed = (
            node.op in GRAPH_INPUTS or is_input_default(node) or self._edit.graph.control_successors(node)
        )
        has_effect = (
            node.subgraphs or node.op.startswith(("Var", "Assign", "Apply")) or node.attrs.get("reference")
        )
        return node.id in self._inside or not (is_needed or has_effect)

    def _keep_order(self, earlier: list[NodeId], later: list[NodeId]) -> None:
        """What the removed nodes waited for still comes first, and what waited for them still comes after."""
        new = [node.id for node in self.added if node.op != "Const"]
        readers = [use.node for uses in self._readers for use in uses]
        for first in earlier:
            for second in new or (*readers, *later):
                self._edit.add_control(first, second)
        for second in later:
            for port in self._results:
                self._edit.add_control(port.node, second)

    def _tensor(self, port: Port) -> Tensor:
        return Value("", port, self._edit.graph).tensor


def _attribute(name: str, value: Any) -> Any:
    if isinstance(value, Term):
        raise PassFailed(f"the attribute {name} is given a tensor; its number or its array may be meant")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return tuple(_attribute(name, each) for each in value) if isinstance(value, list | tuple) else value
