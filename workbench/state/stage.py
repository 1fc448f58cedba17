"""A stage as the page shows it. Stages that come from files override what differs, in `recorded`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields

from passes import Graph, NodeChange, Pass, Stage, Step, analysis
from passes._support.lazy import cached_property
from passes._support.wording import count
from workbench.state.step_kinds import StepKind, kinds_of


@dataclass(frozen=True, eq=False)
class TimelineStage(Stage):
    group: tuple[Pass, ...] = ()
    """The passes that made it."""
    summary: analysis.Summary | None = field(default=None, repr=False)
    """Of the diff, if its two graphs were matched against each other."""
    guessed: frozenset[int] = field(default=frozenset(), repr=False)
    """The nodes whose match is a guess, by their ids in `before`."""
    verdict: str = ""
    """How the matching came out, in a sentence or two. A pass needs no matching, and has none."""
    not_compared: int = 0
    """How many constants the diff could not read."""

    @classmethod
    def of(cls, stage: Stage, group: tuple[Pass, ...]) -> "TimelineStage":
        return cls(**{each.name: getattr(stage, each.name) for each in fields(stage)}, group=group)

    @cached_property
    def kinds(self) -> tuple[StepKind, ...]:
        return kinds_of(self.steps)

    def kind_of(self, step: int) -> StepKind:
        return next(kind for kind in self.kinds if step in kind.steps)

    @property
    def is_unreadable(self) -> bool:
        return False

    @property
    def opens_whole(self) -> bool:
        """Whether stepping halts at the stage as a whole, ahead of its first step."""
        return False

    @property
    def changes(self) -> Mapping[int, NodeChange]:
        """Of the stage as a whole."""
        return net_changes(self.before, self.after, self.steps)

    @property
    def explanations(self) -> Mapping[int, str]:
        kept = () if self.failure else self.steps
        return {node: how for step in kept for node, how in step.explanations.items()}

    @property
    def loaded_graph(self) -> Graph | None:
        """The graph that it read. That shares no node with `before`, as the result of a pass does."""
        return None

    @property
    def fusions(self) -> list[analysis.Change]:
        changes = (change for step in self.steps for change in step.changes.values())
        return [each for each in changes if isinstance(each, analysis.Change) and each.members]

    def fusion_of(self, node_id: int) -> analysis.Change | None:
        """The fusion that this node went into, or came out of."""
        return None

    def headline(self, label: str) -> tuple[str, str]:
        """The title and the reason of the stage as a whole."""
        if self.failure:
            return label, "The pass failed, so it changed nothing and the run stops here."
        if self.group and not any(each.enabled for each in self.group):
            return label, "This pass is switched off."
        about = (
            self.group[0].description().split("\n\n")[0].replace("\n", " ") if len(self.group) == 1 else ""
        )
        outcome = f"It took {count(len(self.steps), 'step')}." if self.steps else "Nothing changed."
        return label, f"{about} {outcome}".strip()

    def caption(self, reason: str, tally: str) -> str:
        """The line under the title, from a reason and the count of the changes."""
        return f"{reason} {tally}".strip()

    def where(self, step: int | None, phase: int | None) -> str:
        """The place in words, such as ``cse · step 2 of 5``."""
        if step is None:
            return ""
        shown = self.steps[step]
        text = f"{shown.pass_name or self.name} · step {step + 1:,} of {len(self.steps):,}"
        alike = self.kind_of(step).steps
        if 1 < len(alike) < len(self.steps):
            text += f" · {alike.index(step) + 1:,} of {len(alike):,} alike"
        return text if phase is None else f"{text} · phase {phase + 1} of {len(shown.phases)}"


def net_changes(before: Graph, after: Graph, steps: Iterable[Step]) -> dict[int, NodeChange]:
    touched = dict.fromkeys(node for step in steps for node in step.changes)
    changes = {node: NodeChange(before.get(node), after.get(node)) for node in touched}
    return {node: change for node, change in changes.items() if change.before != change.after}
