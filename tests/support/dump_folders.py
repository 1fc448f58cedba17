"""A folder of dumps as one compile would leave it, written from a real pipeline."""

import passes
from passes import examples

STAGES = 80
_DUMPS_PER_STEP = 3


def write_story(folder, stages=STAGES):
    """Most dumps repeat the one before, as real ones do. Returns the stage at which each step first shows."""
    run = passes.run(examples.find("small-cnn").build(), "lower")
    graphs = [run.steps[0].before] + [step.after for step in run.steps for _ in range(_DUMPS_PER_STEP)]
    folder.mkdir(exist_ok=True)
    for number in range(stages):
        passes.save(graphs[min(number, len(graphs) - 1)], dump_path(folder, number))
    return {step.title: label(1 + index * _DUMPS_PER_STEP) for index, step in enumerate(run.steps)}


def label(number):
    return f"Stage{number}"


def dump_path(folder, number):
    return folder / f"ge_proto_{number:08}_graph_0_{label(number)}.txt"
