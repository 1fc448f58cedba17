"""The command behind ``make score``: how often the checks give the right verdict on one edit."""

import random
from collections import Counter
from pathlib import Path

import click
import numpy as np

import passes
from passes.analysis import Checker
from tests.support.samples import FOLDER, minilm
from tests.sweep.edits import HARMLESS, RISKY
from tests.sweep.trials import Subject, Wrong, tensors_of, written

_HARM = 0.01
"""Of a result's largest magnitude."""
_RIGHT = {"harmful": "differs", "harmless": "same"}


def _steps(graph, change, rng):
    nodes = graph.nodes_in()
    for node in rng.sample(nodes, len(nodes)):
        edit = passes.Rewriter(graph)
        if change(edit, node) is not False:
            yield from edit.finish(f"{change.__name__} at {node.name}").steps


def _is_harmful(subject, model):
    try:
        subject.require_same_results(model, _HARM)
    except Wrong:
        return True
    return False


def _shows(subject, model, inputs):
    """Whether onnxruntime too tells the two models apart on these inputs."""
    before = tensors_of(subject.model, inputs)
    try:
        after = tensors_of(model, inputs)
    except Exception:
        return True
    return not all(map(np.array_equal, before.values(), after.values()))


def verdicts(path, each, seed):
    """For so many edits of each kind: whether it does harm, the checks' status, and what went wrong."""
    subject, rng, checker = Subject.of(str(path)), random.Random(seed), Checker()
    for change in (*RISKY, *HARMLESS):
        for _, step in zip(range(each), _steps(subject.graph, change, rng), strict=False):
            kind = "harmless" if change in HARMLESS else "harmful"
            try:
                model = written(step.after)
                if kind == "harmful" and not _is_harmful(subject, model):
                    continue
            except Exception:
                continue  # The edit leaves no model that onnxruntime can run.
            check = checker.check(step)
            fault = "" if check.status == _RIGHT[kind] else f"{check.sentence} {check.counterexample or ''}"
            if check.status == "differs" and not _shows(subject, model, check.failing_inputs):
                fault = fault or "onnxruntime shows no difference on its inputs"
            yield kind, check.status, fault and f"{path.name}: {step.title}: {fault}"


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--each", default=3, show_default=True, help="Edits of each kind to a model.")
@click.option("--seed", default=0, show_default=True)
def score(paths, each, seed):
    """Without PATHS, on MiniLM and the sample models that are not quantized."""
    samples = (path for path in sorted(FOLDER.glob("onnx/*.onnx")) if "_q" not in path.name)
    counts, faults = Counter(), 0
    for path in paths or (minilm(), *samples):
        for kind, status, fault in verdicts(path, each, seed):
            counts[kind, status] += 1
            faults += bool(fault)
            if fault:
                click.echo(fault)
    for (kind, status), number in sorted(counts.items()):
        click.echo(f"{kind} edits called {status!r}: {number}")
    raise SystemExit(bool(faults or not counts))


if __name__ == "__main__":
    score()
