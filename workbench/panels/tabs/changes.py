"""Axes, repeats, strides, shapes, formats and dtypes, before and after."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, islice, starmap, zip_longest
from operator import attrgetter

from dash import html

import passes
from passes import Node, NodeChange, Tensor, analysis
from passes._support.wording import count
from workbench.drawing.inference import inferred_in, letters_of
from workbench.drawing.labels import SIGNS
from workbench.drawing.replacements import replacements
from workbench.drawing.tensor_text import adds_to
from workbench.panels.compare import matches
from workbench.panels.tabs.node import source_line
from workbench.panels.tabs.tab import Tab
from workbench.state.graph_pair import SIDES, Side
from workbench.state.page_state import PageState
from workbench.state.recorded import counts_bookkeeping
from workbench.ui.axes import axis_name
from workbench.ui.components import Children, empty, muted, node_link, side_by_side, unchecked
from workbench.ui.tensor_tables import axis_table, inferred_table, kernel_table, marked, operator_tables
from workbench.wording import shortened

_SHOWN_NODES = 6
_SHOWN_PORTS = 6
_SHOWN_DIFFERENCES = 30
_LINKED_NODES = 30
_IN_THE_TABLES = {
    "dtype",
    "shape",
    "format",
    "origin_shape",
    "origin_format",
    "axes",
    "repeats",
    "strides",
    "symbolic_shape",
    "symbolic_value",
}
_KINDS = ("output", "input")
_Output = Tensor | passes.View
_tensor_of = attrgetter("tensor")


@dataclass(slots=True)
class _Port:
    kind: str
    index: int
    before: _Output | None
    after: _Output | None

    @property
    def key(self) -> str:
        """As in the address: ``in0``."""
        return f"{self.kind.removesuffix('put')}{self.index}"


class _Ports:
    """Those of a node that either side describes, outputs first. A port is only made when it is asked for."""

    def __init__(self, change: NodeChange) -> None:
        self._nodes = change.before, change.after

    def _listed(self, kind: str) -> Iterator[tuple[_Output | None, _Output | None]]:
        before, after = (
            () if node is None else node.outputs if kind == "output" else map(_tensor_of, node.inputs)
            for node in self._nodes
        )
        return zip_longest(before, after)

    def __iter__(self) -> Iterator[_Port]:
        for kind in _KINDS:
            yield from (
                _Port(kind, at, *both) for at, both in enumerate(self._listed(kind)) if _is_there(*both)
            )

    def count(self) -> int:
        return sum(sum(starmap(_is_there, self._listed(kind))) for kind in _KINDS)

    def maybe_differing(self) -> Iterator[_Port]:
        """A tensor that both sides share reads the same."""
        for kind in _KINDS:
            for at, (before, after) in enumerate(self._listed(kind)):
                if (before is not after or type(before) is passes.View) and _is_there(before, after):
                    yield _Port(kind, at, before, after)


def _is_there(before: _Output | None, after: _Output | None) -> bool:
    if before is not None and not (isinstance(before, Tensor) and before.is_absent):
        return True
    return after is not None and not (isinstance(after, Tensor) and after.is_absent)


def _shown_ports(state: PageState, change: NodeChange, in_full: bool) -> tuple[list[_Port], int]:
    """The chosen port, those that differ, and `in_full` the rest. And how many more there are than fit."""
    ports = _Ports(change)
    if not in_full and (change.before is None or change.after is None):
        return list(islice(ports, 1)), 0
    differing = (port for port in ports.maybe_differing() if _reads_differently(state, port))
    if not in_full:
        return list(islice(differing, _SHOWN_PORTS)), sum(1 for _ in differing)
    key = state.address.get("port")
    chosen = [port for port in ports if port.key == key] if key else []
    first = chain(chosen, islice(differing, _SHOWN_PORTS), islice(ports, _SHOWN_PORTS))
    shown = list({port.key: port for port in first}.values())[:_SHOWN_PORTS]
    return shown, ports.count() - len(shown)


def _reads_differently(state: PageState, port: _Port) -> bool:
    """A view whose axis ids stay can still change its meaning, when the table under it is rebuilt."""
    if isinstance(port.before, passes.View) and isinstance(port.after, passes.View):
        names = [
            [axis_name(graph, axis) for axis in each.axes]
            for graph, each in ((state.pair.before, port.before), (state.pair.after, port.after))
        ]
        return port.before != port.after or names[0] != names[1]
    return port.before != port.after


class _Half:
    """One side of the rows of a node."""

    def __init__(self, state: PageState, change: NodeChange, mark: str, side: Side) -> None:
        self._state, self._change, self._mark, self._side = state, change, mark, side
        pair, self._is_after = state.pair, side == "after"
        self._node, self._graph, self._other_graph = (
            (change.after, pair.after, pair.before)
            if self._is_after
            else (change.before, pair.before, pair.after)
        )
        self._shapes = inferred_in(state, self._graph)

    def cell(self, port: _Port, is_first: bool) -> tuple[Children, ...]:
        node, is_after = self._node, self._is_after
        output, other = (port.after, port.before) if is_after else (port.before, port.after)
        if node is None and is_first:
            return (muted(f"{shortened(self._change.node.name, 40)} is {'gone' if is_after else 'new'}."),)
        if node is None or output is None:
            return ()
        how = self._state.pair.explanations.get(node.id) if is_after and is_first else None
        is_retyped = other is not None and other.dtype != output.dtype
        label = f"{port.kind} {port.index}"
        heading = _heading(node.id, node.name, self._mark, label, output.dtype, is_retyped, how)
        if isinstance(output, Tensor):
            # A description that the step changes is shown as it is.
            tables = self._inferred(node, port, output) if other in (None, output) else None
            if tables is None:
                tables = operator_tables(output, other if isinstance(other, Tensor) else None, self._side)
            return heading, *(source_line(node) if is_first and is_after else ()), tables
        counterpart = (self._other_graph, other) if isinstance(other, passes.View) else None
        return heading, kernel_table(self._graph, output, counterpart, self._state.timeline.input, self._side)

    def _inferred(self, node: Node, port: _Port, tensor: Tensor) -> Children:
        source = node.port(port.index) if port.kind == "output" else node.source(port.index)
        found = self._shapes.outputs(source.node)[source.output :] if source else ()
        if not (found and adds_to(tensor, found[0])):
            return None
        return inferred_table(tensor, found[0], letters_of(self._state))


@lru_cache(maxsize=4096)
def _row(before: tuple[Children, ...], after: tuple[Children, ...]) -> html.Div:
    """Headings and tables are reused, so a port that a step leaves alone keeps its row."""
    return side_by_side(list(before), list(after))


@lru_cache(maxsize=8192)
def _heading(
    node: int, name: str, mark: str, port: str, dtype: str, is_retyped: bool, how: str | None
) -> html.H3:
    """An export asks for the same one at many steps."""
    about = _about(port, dtype, is_retyped, how)
    return unchecked(html.H3, [_sign(mark), node_link(Node(node, name, "")), about])


@lru_cache(maxsize=1024)
def _about(port: str, dtype: str, is_retyped: bool, how: str | None) -> html.Span:
    return muted([f"{port} · ", marked(dtype, is_retyped), f" · {how}" if how else ""])


def _mark(change: NodeChange) -> str:
    return "" if change.before is change.after or change.before == change.after else change.mark


@cache
def _sign(mark: str) -> Children:
    return html.Span(SIGNS[mark], className=f"mark {mark}", title=mark) if mark else None


def _other_differences(state: PageState, change: NodeChange, with_heading: bool) -> Iterator[Children]:
    """Edges, names, schedules and attributes."""
    if (
        change.before is None
        or change.after is None
        or change.before is change.after
        or state.pair.counterparts
    ):
        return
    found = analysis.node_differences(change.before, change.after, state.pair.before, state.pair.after)
    counted = found if counts_bookkeeping(state.address) else [each for each in found if not each.bookkeeping]
    rest = [each for each in counted if not (each.port and each.field in _IN_THE_TABLES)]
    if rest:
        sides = []
        for side, node in zip(SIDES, (change.before, change.after), strict=True):
            lines = [
                _line(each.label, shortened(getattr(each, side) or "none", 200))
                for each in rest[:_SHOWN_DIFFERENCES]
            ]
            sides.append(
                [
                    *(
                        [html.H3([_sign(_mark(change)), node_link(node), muted(node.op)])]
                        if with_heading
                        else []
                    ),
                    *lines,
                ]
            )
        yield side_by_side(*sides)
    if len(rest) > _SHOWN_DIFFERENCES:
        yield empty(f"… and {count(len(rest) - _SHOWN_DIFFERENCES, 'more difference')}.")


@lru_cache(maxsize=1024)
def _line(label: str, value: str) -> html.Div:
    return unchecked(html.Div, [muted(label), unchecked(html.Code, value)], className="caption")


def node_rows(state: PageState, change: NodeChange, in_full: bool) -> list[Children]:
    ports, more = _shown_ports(state, change, in_full)
    mark = _mark(change)
    before, after = (_Half(state, change, mark, side) for side in SIDES)
    rows: list[Children] = [
        _row(before.cell(port, index == 0), after.cell(port, index == 0)) for index, port in enumerate(ports)
    ]
    if more:
        rows.append(empty(f"… and {more:,} more ports, listed under Attributes."))
    rows += _other_differences(state, change, with_heading=not rows)
    bare = (
        html.H3([_sign(_mark(change)), node_link(node), muted(node.op)]) if node else None
        for node in (change.before, change.after)
    )
    return rows or [side_by_side(*bare)]


def _sort_key(state: PageState, change: NodeChange) -> tuple[int, bool]:
    """New descriptions first, then new nodes, then those that went, then those whose outputs stay."""
    if state.pair.counterparts and change.node.id in state.pair.explanations:
        kind = -1
    elif change.before is None or change.after is None:
        kind = 1 if change.after else 2
    else:
        kind = 3 if change.before.outputs == change.after.outputs else 0
    return kind, change.node.id not in state.pair.explanations


def _changed_rows(state: PageState, changes: list[NodeChange]) -> Iterator[Children]:
    """A new node stands opposite the one that it replaces."""
    pair = state.pair
    listed = {each.node.id for each in changes if any(_Ports(each))}
    replaced = replacements(pair.changes, listed) if pair.step else {}
    for change in changes:
        if (old := replaced.get(change.node.id)) is not None:
            sides = zip((pair.changes[old], change), SIDES, strict=True)
            cells = (
                _Half(state, each, each.mark, side).cell(next(iter(_Ports(each))), True)
                for each, side in sides
            )
            yield _row(*cells)
        elif change.node.id not in replaced.values():
            yield from node_rows(state, change, in_full=False)


def render(state: PageState) -> Children:
    pair, original = state.pair, state.timeline.input
    changes = sorted(pair.changes.values(), key=lambda change: _sort_key(state, change))
    lead = state.selected or (None if changes else state.of_interest)
    rows = (
        node_rows(state, NodeChange(pair.before.get(lead), pair.after.get(lead)), in_full=True)
        if lead
        else []
    )
    rows[:0] = matches.note(state, lead)
    others = [change for change in changes if lead is None or change.node.id != lead.id]
    rows += _changed_rows(state, others[:_SHOWN_NODES])
    if rest := others[_SHOWN_NODES:]:
        links = [node_link(change.node) for change in rest[:_LINKED_NODES]]
        rows.append(html.P([muted(f"And {len(rest):,} more:"), *links], className="links"))
    if pair.before.axes != pair.after.axes and not pair.counterparts:
        axes = side_by_side(
            axis_table(pair.before, pair.after, original, "before"),
            axis_table(pair.after, pair.before, original, "after"),
        )
        rows.insert(len(rows) if changes else 0, axes)
    if pair.failure and pair.step:
        undone = "This step was rolled back, because the pass failed. The run holds none of these changes."
        rows.insert(0, html.P(undone, className="finding warning"))
    outcome = "" if state.hides_outcome else "Nothing changes here. "
    return rows or empty(f"{outcome}Click a node to see its axes, strides and formats.")


TAB = Tab(
    "changes",
    "Changes",
    render,
    lambda state: not state.is_one_graph,
    subject=lambda state: (state.position, state.address.get("node")),
    matters=lambda state: True,
    shows_inferred=True,
)
