"""The difference between two graphs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from passes._support.cancelling import with_checkpoints
from passes._support.lazy import cached_property
from passes._support.wording import count, listed
from passes.analysis.diff.alignment import align
from passes.analysis.diff.changes import Change
from passes.analysis.diff.fields import Comparison, Difference
from passes.analysis.diff.headers import header_differences
from passes.analysis.diff.matching import Match, match_nodes
from passes.analysis.diff.steps import steps_between
from passes.analysis.diff.summary import Summary, summarise
from passes.analysis.diff.weights import is_unread
from passes.engine import Phase, Stage, Step
from passes.ir import Graph, Node, NodeId
from passes.ir.bulk import bulk_work
from passes.ir.history import Snapshot


def diff(before: Graph, after: Graph, *, bookkeeping: bool = False) -> "Diff":
    """Match the nodes of two graphs and compare them. With `bookkeeping`, that counts as a change too."""
    return Diff(before, after, bookkeeping=bookkeeping)


def node_differences(
    before: Node, after: Node, before_graph: Graph | None = None, after_graph: Graph | None = None
) -> list[Difference]:
    """Every field in which two versions of a node differ, bookkeeping included and flagged.

    Equal ids must mean the same node, as they do on both sides of a step. The graphs name producers and axes.
    """
    found = Comparison(before_graph, after_graph).differences(before, after)
    return [*found, *_kernel_differences(before, after, _kernel_diff(before, after, False))]


class Diff:
    """How two graphs differ. It is true if they do; renaming and list order alone are no difference."""

    @bulk_work
    def __init__(self, before: Graph, after: Graph, *, bookkeeping: bool = False) -> None:
        self.before, self.after = before, after
        self.matches: tuple[Match, ...] = tuple(match_nodes(before, after))
        """Each member of a fusion has its own match with the fused node."""
        self.graph_differences = tuple(
            each for each in header_differences(before, after) if bookkeeping or not each.bookkeeping
        )
        """Those that belong to no node, such as the axis table's."""
        self._bookkeeping = bookkeeping
        self._aligned, self._ids = align(before, after, self.matches)
        self._absorbed = {each.before.id: self._ids[each.after.id] for each in self.matches if each.absorbed}

    @property
    def differs(self) -> bool:
        return bool(self.graph_differences or self.changes)

    def __bool__(self) -> bool:
        return self.differs

    def __repr__(self) -> str:
        return f"<diff: {self.headline}>"

    @property
    def added(self) -> list[str]:
        return [each.node.name for each in self.changes.values() if not each.before]

    @property
    def removed(self) -> list[str]:
        """The members of a fusion are matched, not removed."""
        return [each.node.name for each in self.changes.values() if not (each.after or each.fused_into)]

    @property
    def changed(self) -> list[str]:
        """By their later names. An edge that only follows an added or removed node does not put one here."""
        return [each.node.name for each in self.changes.values() if self._is_changed(each)]

    @property
    def rewired(self) -> list[str]:
        """By their later names, all nodes with a new edge."""
        changes = self.changes.values()
        return [each.node.name for each in changes if any(one.kind == "edge" for one in each.differences)]

    @property
    def matched(self) -> list[tuple[str, str]]:
        return [(each.before.name, each.after.name) for each in self.matches]

    @property
    def fusions(self) -> list[tuple[list[str], str]]:
        """The names of the members, and of the node that they became."""
        fused = (each for each in self.changes.values() if each.members)
        return [([member.name for member in each.members], each.node.name) for each in fused]

    @cached_property
    def not_compared(self) -> list[str]:
        """By their later names, the matched constants whose elements one of the files does not hold."""
        pairs = (each for each in self.matches if not each.absorbed and each.before.op == each.after.op)
        return [each.after.name for each in pairs if is_unread(each.before) or is_unread(each.after)]

    @property
    def headline(self) -> str:
        """Such as ``2 added, 1 changed``."""
        changed = self.changed
        only_rewired = sum(1 for each in self.changes.values() if each.before and each.after) - len(changed)
        counts = len(self.added), len(self.removed), len(self._absorbed), len(changed), only_rewired
        words = "added", "removed", "fused into others", "changed", "rewired"
        parts = [f"{number:,} {word}" for number, word in zip(counts, words, strict=True) if number]
        if self.graph_differences:
            parts.append(f"{count(len(self.graph_differences), 'change')} to the graph itself")
        if not parts and self.not_compared:
            return f"no difference found, but {count(len(self.not_compared), 'constant')} not compared"
        return ", ".join(parts) or "no difference"

    @cached_property
    @bulk_work
    def summary(self) -> Summary:
        return summarise(self.before, self._aligned, self.changes)

    @cached_property
    def kernels(self) -> Mapping[NodeId, "Diff"]:
        """The diff of each nested kernel that differs, by the id of its node in the graph before."""
        kept = (each for each in self.matches if not each.absorbed)
        found = {each.before.id: _kernel_diff(each.before, each.after, self._bookkeeping) for each in kept}
        return {key: inner for key, inner in found.items() if inner}

    @cached_property
    @bulk_work
    def changes(self) -> Mapping[NodeId, Change]:
        """The marked nodes, by their ids in `as_stage`: those of the graph before, then the added ones."""
        comparison = Comparison(self.before, self._aligned, self._absorbed)
        members = defaultdict(list)
        for match in self.matches:
            members[self._ids[match.after.id]].append(match.before)
        changes = {}
        for old in with_checkpoints(self.before.nodes):
            if (new := self._aligned.get(old)) is None:
                into = self._aligned.node(self._absorbed[old.id]) if old.id in self._absorbed else None
                changes[old.id] = Change(old, None, fused_into=into)
                continue
            found = (
                *comparison.differences(old, new, inherited=False),
                *_kernel_differences(old, new, self.kernels.get(old.id)),
            )
            counted = tuple(
                each for each in found if each.is_own and (self._bookkeeping or not each.bookkeeping)
            )
            fused = tuple(members[old.id]) if len(members[old.id]) > 1 else ()
            if counted or fused:
                changes[old.id] = Change(old, new, counted, fused)
        return changes | {new.id: Change(None, new) for new in self._aligned.nodes if new not in self.before}

    @cached_property
    @bulk_work
    def steps(self) -> tuple[Step, ...]:
        """The replacements that lead from one graph to the other, in the order of the graph.

        Their graphs have the ids of `before` for matched nodes. There are none if the graphs are equal.
        """
        ends = self.before, self._aligned
        return tuple(steps_between(*ends, self.changes, self.graph_differences, self.explanations))

    @cached_property
    def explanations(self) -> Mapping[NodeId, str]:
        """How a node was matched, in a few words, unless its name says it all."""
        return dict(self._explanations())

    def as_steps(self, name: str) -> Stage:
        """The diff in the shape of a pass that takes `steps`. It can be chained as `as_stage` can."""
        steps = tuple(replace(step, pass_name=name) for step in self.steps)
        return Stage(name, self.before, self._aligned, steps)

    def as_stage(self, name: str) -> Stage:
        """The whole diff as one step, with a phase for each group of the summary.

        The stage's `after` has the ids of `before` for matched nodes. Compare it with the next graph, and
        so on, and a node keeps one id through a whole series. There is no step if the graphs are equal.
        """
        if not self.differs:
            return Stage(name, self.before, self._aligned)
        span = Snapshot(self.before), Snapshot(self._aligned)
        explanations = self.explanations
        phases = tuple(
            Phase(group.title, "", group.changes, explanations, None, None, *span)
            for group in self.summary.groups
        )
        reason = "; ".join(map(str, self.graph_differences))
        step = Step(self.headline, reason, self.changes, explanations, None, None, *span, name, phases)
        return Stage(name, self.before, self._aligned, (step,))

    def _is_changed(self, change: Change) -> bool:
        if not (change.before and change.after):
            return False
        return change.mark == "changed" or self._is_rewired_among_survivors(change.before, change.after)

    def _is_rewired_among_survivors(self, old: Node, new: Node) -> bool:
        def survives(node: NodeId) -> bool:
            return node in self.before and node in self._aligned

        for index in range(max(len(old.inputs), len(new.inputs))):
            sources = old.source(index), new.source(index)
            if sources[0] != sources[1] and all(survives(each.node) for each in sources if each):
                return True
        waits = set(old.control_inputs) ^ set(new.control_inputs)
        return bool(waits) and all(map(survives, waits))

    def _explanations(self) -> Iterator[tuple[NodeId, str]]:
        for match in self.matches:
            change, guess = self.changes.get(match.before.id), " (a guess)" if match.guess else ""
            if change and change.members:
                yield match.before.id, f"fused from {listed([each.name for each in change.members])}{guess}"
            elif match.absorbed:
                yield match.before.id, f"fused into {match.after.name}{guess}"
            elif match.guess or match.how != "name":
                yield match.before.id, f"matched by {match.how}{guess}"


def _kernel_diff(old: Node, new: Node, bookkeeping: bool) -> Diff | None:
    if old.kernel is None or new.kernel is None or old.kernel is new.kernel:
        return None
    return Diff(old.kernel, new.kernel, bookkeeping=bookkeeping)


def _kernel_differences(old: Node, new: Node, inner: Diff | None) -> list[Difference]:
    if not inner and (old.kernel is None) == (new.kernel is None):
        return []
    before, after = (None if each is None else count(len(each), "node") for each in (old.kernel, new.kernel))
    return [Difference("kernel", "kernel", before, f"{after} ({inner.headline})" if inner else after)]
