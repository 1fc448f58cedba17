"""Whether a tensor's error was made where it shows, or carried in from the tensors before it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from passes.analysis.checks.comparison.tensors import Cause, TensorComparison
from passes.engine import Step, StepCheck
from passes.ir import Graph, NodeId, Port
from passes.ir.order import topological
from passes.ops.constants import CONSTANT_OPS

_ANOTHER_TENSOR = "it is another tensor than before, inside a step that keeps the values"
_ANOTHER_CONSTANT = "it is a constant with other elements, and those of its readers that were compared agree"
_FAR_OFF = 0.01


def with_causes(
    tensors: Sequence[TensorComparison],
    before: Graph,
    after: Graph,
    steps: Sequence[Step],
    check: Callable[[Step], StepCheck],
) -> list[TensorComparison]:
    """Behind the first error, only a step's own check can tell whether it adds another."""
    found = list(tensors)
    if all(each.status != "differs" for each in found):
        return found
    status = cache(lambda step: step and check(step).status)
    made_by = {node: step for step in steps for node in _computed_anew(step)}
    touched_by = {node: step for step in steps for node in step.changes} | made_by
    at_node, earlier = defaultdict(list), defaultdict(set)
    for index, each in enumerate(found):
        at_node[each.pair.after.node].append(index)
        earlier[each.pair.before.node].add(each.status)

    def readers_agree(port: Port) -> bool:
        """As where a Reshape's computed target becomes a constant with a -1 in it."""
        return set().union(*(earlier[use.node] for use in before.uses(port))) == {"same"}

    wrong: set[NodeId] = set()
    """The nodes whose results differ, or that follow one such and were not compared."""
    inside: dict[NodeId, Step] = {}
    """The nodes behind a step at which the graphs have not yet agreed again."""
    for node in topological(after, None):
        sources = [source.node for _, source in node.connected()]
        is_carried, step = not wrong.isdisjoint(sources), made_by.get(node.id)
        around = touched_by.get(node.id) or next((inside[each] for each in sources if each in inside), None)
        for index in [each for each in at_node[node.id] if found[each].status == "differs"]:
            each = found[index]
            if _is_unlike(each) and not (is_carried or each.pair.is_result) and status(around) == "same":
                found[index] = TensorComparison(each.pair, each.name, "not checked", _ANOTHER_TENSOR)
            elif node.op in CONSTANT_OPS and not each.pair.is_result and readers_agree(each.pair.before):
                found[index] = TensorComparison(each.pair, each.name, "not checked", _ANOTHER_CONSTANT)
            elif not is_carried:
                found[index] = replace(each, cause="made here")
            else:
                cause: Cause = "carried in and made here" if status(step) == "differs" else "carried in"
                found[index] = replace(each, cause=cause)
        statuses = {found[index].status for index in at_node[node.id]}
        if "differs" in statuses or (is_carried and "same" not in statuses):
            wrong.add(node.id)
        if around and "same" not in statuses:
            inside[node.id] = around
    return found


def _is_unlike(found: TensorComparison) -> bool:
    """Whether it is too far off for rounding to be the reason."""
    return found.index is None or found.relative_error > _FAR_OFF


def _computed_anew(step: Step) -> Iterator[NodeId]:
    """The nodes that the step adds, turns into another op, or gives other attributes or operands."""
    after = step.after
    adds_ops = any(not each.before and each.node.op not in CONSTANT_OPS for each in step.changes.values())
    for key, change in step.changes.items():
        if (new := change.after) is None:
            continue
        if (old := change.before) is None or (old.op, old.attrs) != (new.op, new.attrs):
            yield key
            if all(each.op in CONSTANT_OPS for each in after.producers(new)):
                yield from (use.node for use in after.uses(key))
        elif not adds_ops and any(was.node in after and was != new.source(at) for at, was in old.connected()):
            yield key
