"""Runs a registered class as a pass of the engine."""

import inspect
import sys
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from passes import ir
from passes._support.cancelling import Cancelled
from passes._support.wording import listed
from passes.engine import Declined, Pass, PassFailed, Rewriter, option
from passes.engine.outcomes import line_of, with_source
from passes.engine.patterns.legality import makes_cycle, read_elsewhere
from passes.engine.patterns.misses import missed, refused
from passes.engine.patterns.terms import heads
from passes.plugins.ge.declaring import (
    DecomposePass,
    PassContext,
    Pattern,
    PatternFusionPass,
    PatternMatcherConfig,
    Placeholders,
    Registration,
)
from passes.plugins.ge.handles import Graph, Node, graph_of
from passes.plugins.ge.matching import Compiled, InvalidPattern, MatchResult, OriginalMatcher
from passes.plugins.ge.regions import region_of_node
from passes.plugins.ge.splicing import CannotReplace, Region, Running

MOST_REPEATS = 64
"""How often the replacements that stem from one match may be replaced in their turn."""


class _RegisteredPass(Pass):
    registration: ClassVar[Registration]

    options: tuple[str, ...] = option("compile options for get_option_value, each as KEY=VALUE", default=())

    def run(self, edit: Rewriter) -> None:
        """One instance gets the root graph, and then each subgraph."""
        theirs = self.registration.cls()
        driver = _Driver(
            Running(edit, self.registration.stage, self.corrected),
            theirs,
            PassContext(self.name, self.options),
        )
        for scope in edit.graph.scopes:
            if scope not in edit.graph.scopes:
                continue
            if isinstance(theirs, PatternFusionPass):
                driver.match_patterns(scope)
            elif isinstance(theirs, DecomposePass):
                driver.decompose(scope, self.registration.op_types)
            else:
                driver.run(scope)


def as_pass(registration: Registration) -> type[Pass]:
    theirs = registration.cls
    about = f"Written for the original's Python interface, at the stage {registration.stage.value}."
    members = {
        "name": registration.pass_name,
        "registration": registration,
        "__module__": theirs.__module__,
        "__doc__": f"{inspect.cleandoc(vars(theirs).get('__doc__') or '')}\n\n{about}".strip(),
    }
    return type(theirs.__name__, (_RegisteredPass,), members)


class _Driver:
    def __init__(self, host: Running, theirs: Any, context: PassContext) -> None:
        self._host, self._edit, self._theirs, self._context = host, host.edit, theirs, context
        self._nearest: dict[ir.NodeId, int] = {}

    def run(self, scope: str) -> None:
        status = self._theirs.run(graph_of(self._host, scope), self._context)
        message = self._context.get_error_message()
        if not (
            status is None
            or status is True
            or (type(status) is not bool and isinstance(status, int) and status == 0)
        ):
            raise PassFailed(f"run() returned {status!r}{f': {message}' if message else ''}")
        if message:
            self._edit.report("note", None, f"The pass succeeds, but has set the error message: {message}")
        self._host.close_edits(line_of(self._theirs.run))

    def decompose(self, scope: str, ops: Iterable[str]) -> None:
        for listed_node in [node for node in self._edit.graph.nodes_in(scope) if node.op in ops]:
            if node := self._edit.graph.get(listed_node):
                self._edit.visit(node)
                if why := self._unmet(Node(self._host, node), node):
                    self._decline(node, why)
                else:
                    built = self._call(self._theirs.replacement, Node(self._host, node))
                    self._replace(
                        region_of_node(node), built, f"It is a {node.op} that meets the requirements."
                    )

    def match_patterns(self, scope: str) -> None:
        try:
            patterns = [
                each if isinstance(each, Pattern) else Pattern(each) for each in self._theirs.patterns() or ()
            ]
        except Cancelled:
            raise
        except Exception as error:
            self._swallowed(None, "Making the patterns", error, "matches nothing")
            patterns = []
        for pattern in patterns:
            try:
                compiled = Compiled(pattern)
            except InvalidPattern as why:
                self._edit.report(
                    "warning", None, f"The pattern {pattern._graph.name} matches nothing: {why}."
                )
            else:
                self._match(compiled, scope)
        self._host.close_edits(None)

    def _match(self, pattern: Compiled, scope: str) -> None:
        """Each candidate is tried once. New nodes of the root's op join the end of the queue."""
        edit, (head,) = self._edit, heads(pattern.outputs[0])
        is_candidate = self._matcher(pattern).may_meet
        queue = deque(node.id for node in edit.graph.nodes_in(scope) if is_candidate(head, node))
        first_new, stems, repeats = edit.graph.next_id, dict[ir.NodeId, ir.Node](), Counter[ir.NodeId]()
        while queue:
            if (root := edit.graph.get(queue.popleft())) is None:
                continue
            edit.visit(root)
            if (rewrite := self._try(pattern, root)) is None:
                continue
            old, new = rewrite
            stem = stems.get(root.id, root)
            stems.update({node.id: stem for node in new})
            queue += [node.id for node in new if is_candidate(head, node)]
            # A replacement that uses up a node of the input graph cannot go on for ever.
            repeats[stem.id] += all(node.id >= first_new or node in edit.graph for node in old)
            if repeats[stem.id] > MOST_REPEATS:
                raise PassFailed(
                    f"its replacement matches the pattern {pattern.name} again, and has done so "
                    f"{MOST_REPEATS} times; in the original the pass would never end",
                    stem,
                )

    def _matcher(self, pattern: Compiled) -> OriginalMatcher:
        config = self._theirs._matcher_config or PatternMatcherConfig()
        return OriginalMatcher(self._edit.graph, pattern, config, self._host.corrected)

    def _try(self, pattern: Compiled, root: ir.Node) -> tuple[list[ir.Node], list[ir.Node]] | None:
        """The old nodes and the new ones, if the first match at this node is replaced."""
        matcher = self._matcher(pattern)
        if (bindings := next(matcher.matches(root), None)) is None:
            assert matcher.nearest
            self._decline(root, missed(matcher.graph, pattern.outputs, matcher.nearest))
            return None
        match = MatchResult(self._host, pattern, bindings)
        try:
            why = (
                read_elsewhere(self._edit.graph, match._nodes, match._outputs)
                or self._unmet(match, root)
                or makes_cycle(self._edit.graph, match._nodes)
            )
            if why:
                self._decline(
                    root,
                    refused(
                        matcher.graph, pattern.outputs, bindings, why, line_of(self._theirs.meet_requirements)
                    ),
                )
                return None
            built = self._replacement(match)
        finally:
            match._is_valid = False
        reason = f"The pattern {pattern.name} matches {listed([node.op for node in match._nodes], most=8)}."
        new = self._replace(Region(match._inputs, match._outputs), built, reason, matcher.faults(bindings))
        self._edit.withdraw_refusals(match._nodes)
        return match._nodes, new

    def _unmet(self, found: MatchResult | Node, node: ir.Node) -> Declined | None:
        hook = self._theirs.meet_requirements
        try:
            if verdict := self._call(hook, found):
                return None
            reason = f"meet_requirements returned {verdict!r}"
        except Cancelled:
            raise
        except Exception as error:
            reason = self._swallowed(node, "meet_requirements", error, "takes it for no match")
        return with_source(Declined(reason), line_of(hook))

    def _swallowed(self, node: ir.Node | None, what: str, error: Exception, outcome: str) -> str:
        own_file = getattr(sys.modules.get(type(self._theirs).__module__), "__file__", None)
        lines = [
            each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == own_file
        ]
        said = f"{what} raised {type(error).__name__}{f' in line {lines[-1]}' if lines else ''}: {error}"
        self._edit.report("warning", node, f"{said.rstrip('.')}. The original only logs this, and {outcome}.")
        return said

    def _replacement(self, match: MatchResult) -> Any:
        hook = self._theirs.replacement
        first, *rest = [*inspect.signature(hook).parameters] or [""]
        if first != "inputs":
            return self._call(hook, match)
        inputs = Placeholders("replacement")
        returned = hook(
            inputs, *([self._context] if rest == ["context"] else [match, self._context][: len(rest)])
        )
        return returned if returned is None or isinstance(returned, Graph) else inputs.build(returned)[0]

    def _call(self, hook: Callable[..., Any], found: MatchResult | Node) -> Any:
        return hook(*(found, self._context)[: max(1, len(inspect.signature(hook).parameters))])

    def _replace(self, region: Region, built: Any, reason: str, faults: Iterable[str] = ()) -> list[ir.Node]:
        if not isinstance(built, Graph):
            raise PassFailed(
                f"replacement() must return a Graph, not {built!r}; only meet_requirements can skip a match"
            )
        try:
            name, source = self._context.get_pass_name(), line_of(self._theirs.replacement)
            return self._host.replace(region, built, name, reason, source, faults)
        except CannotReplace as error:
            raise PassFailed(str(error)) from None

    def _decline(self, node: ir.Node, why: Declined) -> None:
        """Of several patterns, the one that came nearest gives the reason."""
        if why.met >= self._nearest.get(node.id, 0):
            self._nearest[node.id] = why.met
            self._edit.decline(node, why)
        self._host.close_edits(why.source)
