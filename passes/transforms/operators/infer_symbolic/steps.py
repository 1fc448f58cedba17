"""Writes what symbolic inference found into the graph, a step at a time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from passes._support.wording import count
from passes.engine import Declined, Rewriter
from passes.ir import Guard, Input, Node, NodeId, Tensor, dtypes
from passes.ir.expressions import symbol, to_text
from passes.ir.records import updated
from passes.ops import Operand
from passes.ops.symbolic.answers import READABLE_DTYPES
from passes.ops.symbolic.values import elements
from passes.transforms.operators._reporting import several
from passes.transforms.operators.infer_symbolic import wording
from passes.transforms.operators.infer_symbolic.inference import Inference, Visit
from passes.transforms.operators.infer_symbolic.inputs import GraphInput

MANY_INPUTS = 100
"""A consumer with more gets its symbols at the end, as each edit of a node costs as much as it has inputs."""


class Steps:
    """Sets symbolic shapes and values, hints and guards, and nothing else."""

    def __init__(self, edit: Rewriter, inference: Inference) -> None:
        self._edit = edit
        self._inference = inference
        self._hints = inference.solver.hints
        self._crowded: dict[NodeId, None] = {}
        # What an earlier run recorded stays only if it is still true.
        header, found = edit.graph.header, set(inference.solver.guards)
        earlier = [guard for guard in header.guards if guard in found]
        self._recorded = set(earlier)
        edit.update_header(
            hints={name: hint for name, hint in header.hints.items() if self._hints.get(name) == hint},
            guards=tuple(earlier),
        )

    def input(self, each: GraphInput) -> None:
        edit, node = self._edit, each.node
        edit.visit(node)
        if each.operand is None:
            self._refuse(node, each.remark)
            return
        if each.remark:
            edit.report("note", node, f"Its elements get no symbols: {each.remark}.")
        if each.symbols:
            edit.update_header(hints={**edit.graph.header.hints, **{s: self._hints[s] for s in each.symbols}})
        guards = self._add_guards(node)
        self._describe(node, [each.operand])
        edit.explain(node, "a symbol for each unknown dim" if each.dim_symbols else "its dims, as constants")
        edit.step(wording.input_title(each), wording.input_reason(each, each.operand, self._hints, guards))

    def constants(self) -> None:
        edit, constants = self._edit, self._inference.constants
        edit.visit(None)
        for node, constant in constants:
            is_index = constant.dtype in READABLE_DTYPES and dtypes.describe(constant.dtype).is_integer
            self._describe(node, [constant if is_index else replace(constant, value=None)])
        edit.step(
            f"Read {count(len(constants), 'constant')}",
            "A constant's dims are known, and a small one's elements are a value that kernels can use.",
        )

    def node(self, visit: Visit) -> None:
        edit, node, answer = self._edit, visit.node, visit.answer
        edit.visit(node)
        guards = self._add_guards(node)
        if answer.source is None:
            self._refuse(node, "; ".join(answer.obstacles), met=len(answer.obstacles))
            return
        for remark in answer.working.remarks:
            edit.report(remark.severity, node, remark.message)
        final = list(map(self._inference.resolved, answer.outputs))
        if _with_symbols(node.tensors, final) == node.tensors:
            self._describe(node, final)
        else:
            for interim in answer.working.interims:
                self._describe(node, [interim.output])
                edit.explain(node, interim.title.lower())
                edit.phase(interim.title, interim.reason)
            self._describe(node, answer.outputs)
        edit.explain(node, wording.explanation(visit))
        if not edit.step(wording.node_title(visit), wording.node_reason(visit, guards)):
            edit.decline(node, Declined("it has these symbols already"))

    def finish(self) -> None:
        edit, solver = self._edit, self._inference.solver
        edit.visit(None)
        if solver.substitutions:
            for visit in self._inference.visits:
                self._describe(visit.node, list(map(self._inference.resolved, visit.answer.outputs)))
            changes = [
                f"{to_text(symbol(name))} is {to_text(solver.resolve(symbol(name)))}"
                for name in solver.substitutions
            ]
            edit.step(
                "Simplify with the guards",
                f"The guards say that {several(changes)}, also in what was inferred before them.",
            )
        for consumer in self._crowded:
            self._copy_to(consumer, range(len(edit.graph.node(consumer).inputs)))
        edit.step("Hand symbols to nodes with many inputs", "Each input takes the symbols of its producer.")

    def _refuse(self, node: Node, reason: str, met: int = 0) -> None:
        had_symbols = any(tensor.symbolic_shape is not None for tensor in node.tensors)
        self._describe(node, [])
        title = f"Clear the symbols of {node.name}" if had_symbols else f"Leave {node.name} without symbols"
        self._edit.step(title, f"It gets none: {reason}.")
        self._edit.decline(node, Declined(reason, met=met))

    def _add_guards(self, node: Node) -> Sequence[Guard]:
        guards = self._inference.guards.get(node.id, ())
        if new := [guard for guard in guards if guard not in self._recorded]:
            self._edit.update_header(guards=(*self._edit.graph.header.guards, *new))
        return guards

    def _describe(self, node: Node, outputs: Sequence[Operand]) -> None:
        """Give the outputs their symbols, or take them away, and tell the consumers."""
        edit = self._edit
        edit.update(node, outputs=_with_symbols(edit.graph.node(node).tensors, outputs))
        fed: dict[NodeId, list[int]] = defaultdict(list)
        for use in edit.graph.uses(node):
            fed[use.node].append(use.input)
        for consumer, indexes in fed.items():
            if len(edit.graph.node(consumer).inputs) > MANY_INPUTS:
                self._crowded[consumer] = None
            else:
                self._copy_to(consumer, indexes)

    def _copy_to(self, consumer: NodeId, indexes: Iterable[int]) -> None:
        graph = self._edit.graph
        inputs = list(graph.node(consumer).inputs)
        for index in indexes:
            source, own = inputs[index]
            if source and own and isinstance(produced := graph.output(source), Tensor):
                copied = updated(
                    own, symbolic_shape=produced.symbolic_shape, symbolic_value=produced.symbolic_value
                )
                inputs[index] = Input(source, copied)
        self._edit.update(consumer, inputs=inputs)


def _with_symbols(tensors: Sequence[Tensor], outputs: Sequence[Operand]) -> tuple[Tensor, ...]:
    """Those beyond the end of `outputs` get none."""
    symbols = [(each.shape, None if each.value is None else tuple(elements(each.value))) for each in outputs]
    symbols += [(None, None)] * (len(tensors) - len(outputs))
    return tuple(
        updated(tensor, symbolic_shape=shape, symbolic_value=value)
        for tensor, (shape, value) in zip(tensors, symbols, strict=True)
    )
