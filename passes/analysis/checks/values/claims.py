"""A step that infers shapes changes no value. What it claims is held against what a trial produced."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from passes._support.wording import shape_text
from passes.analysis.checks.values.operators import Changes
from passes.analysis.checks.values.outcomes import Agreed, Differed, NoEvidence, Outcome
from passes.analysis.checks.values.trials import Trial
from passes.engine import Counterexample
from passes.evaluation.graphs import Evaluation
from passes.evaluation.inputs import bound, broken_guards, is_input
from passes.evaluation.nodes import layout
from passes.evaluation.values import Guess, NoValue, Value
from passes.ir import UNKNOWN_RANK, Expr, Node, Tensor
from passes.ir.dtypes import UNDEFINED
from passes.ir.expressions import list_text
from passes.ir.node import port_text, touched_inputs

Claim = tuple[Node, int, Tensor]
"""An output that a step describes anew, with as much of the description as is new."""


def claims_in(changes: Changes) -> list[Claim]:
    """The description of a graph's input is no claim: it says what the graph is to be fed."""
    return [
        (new, index, _news(was, now))
        for change in changes.values()
        if (old := change.before) and (new := change.after) and not is_input(new)
        for index, (was, now) in enumerate(zip(old.tensors, new.tensors, strict=False))
        if was != now
    ]


def _news(was: Tensor, now: Tensor) -> Tensor:
    """A step is not to blame for a wrong shape that the file declares, and that it leaves as it is."""
    return replace(now, shape=UNKNOWN_RANK, origin_shape=None) if was.model_shape == now.model_shape else now


def only_names_inputs(changes: Changes) -> bool:
    """Whether the step just gives symbols to the graph's inputs, which can then be fed as before."""
    if claims_in(changes) or not only_describes(changes):
        return False
    versions = ((change.before, change.after) for change in changes.values())
    return all(
        old and new and list(map(layout, old.tensors)) == list(map(layout, new.tensors))
        for old, new in versions
    )


def only_describes(changes: Changes) -> bool:
    for change in changes.values():
        old, new = change.before, change.after
        if not (old and new) or (old.op, old.subgraphs) != (new.op, new.subgraphs):
            return False
        if not is_input(new) and (old.attrs != new.attrs or len(old.inputs) != len(new.inputs)):
            return False
        if not is_input(new) and any(old.source(at) != new.source(at) for at in touched_inputs(old, new)):
            return False
    return True


def hold(claims: list[Claim], trial: Trial) -> Outcome:
    evaluation, shapes = trial.evaluation, []
    sizes = evaluation.feed.sizes
    doubt = NoEvidence("no input that was tried runs that subgraph; give inputs of your own")
    for node, index, claimed in claims:
        try:
            values = [outputs[index] for outputs in evaluation.runs_of(node) if index < len(outputs)]
        except NoValue as error:
            return NoEvidence.of(error)
        for value in values:
            wrong = next(_contradictions(evaluation, value, claimed), None)
            guess = value.rests_on
            if guess and _spoils(guess, value, is_wrong=bool(wrong)):
                return NoEvidence.because_of(guess)
            if wrong and (broken := next(broken_guards(evaluation.graph, sizes), None)):
                return NoEvidence(
                    f"the sizes that were tried break the guard {broken}; give inputs that meet it"
                )
            if wrong:
                example = Counterexample(dict(sizes), port_text(node.name, index), None, *wrong)
                return Differed(node, example, evaluation.feed.by_name(), "The inferred description is wrong")
            shapes.append(value.origin_shape)
    return Agreed(evaluation.feed, "the inferred shapes are the real ones") if shapes else doubt


def _spoils(guess: Guess, value: Value, *, is_wrong: bool) -> bool:
    """Whether a value's shape may be due to a guess. Seeded weights of floats decide no shape."""
    if guess.kind == "missing weight":
        return is_wrong and "float" not in value.dtype
    return is_wrong or bool(value.guess) or guess.kind == "invalid node"


def _contradictions(evaluation: Evaluation, value: Value, claimed: Tensor) -> Iterator[tuple[str, str]]:
    """What the trial produced, and what is claimed instead."""
    sizes, shape = evaluation.feed.sizes, value.origin_shape
    if claimed.dtype not in (UNDEFINED, value.dtype):
        yield value.dtype, f"said to be {claimed.dtype}"
    fixed = (
        None
        if claimed.model_shape == UNKNOWN_RANK
        else [dim if dim >= 0 else None for dim in claimed.model_shape]
    )
    for dims, text in (
        (fixed, claimed.model_shape),
        (_numbers(claimed.symbolic_shape, sizes), claimed.symbolic_shape),
    ):
        if dims is not None and not _fits(dims, shape):
            yield f"of shape {shape_text(shape)}", f"said to be {list_text(text or ())}"
    if claimed.symbolic_value is not None and "float" not in value.dtype:
        elements = evaluation.elements(value, None).ravel().tolist()
        if not _fits(_numbers(claimed.symbolic_value, sizes) or [], tuple(elements)):
            yield str(elements), f"said to be {list_text(claimed.symbolic_value)}"


def _numbers(exprs: tuple[Expr, ...] | None, sizes: Mapping[str, int]) -> list[int | None] | None:
    """None for each that depends on more than the sizes of the inputs."""
    return None if exprs is None else [bound(each, sizes) for each in exprs]


def _fits(claimed: list[int | None], real: tuple[int, ...]) -> bool:
    return len(claimed) == len(real) and all(
        each in (None, size) for each, size in zip(claimed, real, strict=True)
    )
