"""The command behind ``make sweep``."""

import tempfile
from collections import Counter
from pathlib import Path

import click

from tests.support.samples import FOLDER
from tests.sweep.running import ARCHIVE, KNOWN_MISSES, models_in, outcomes
from tests.sweep.trials import TRIALS


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--only", multiple=True, type=click.Choice(list(TRIALS)), help="A trial to run. May be repeated."
)
def sweep(paths, only):
    """Hold the engine against onnxruntime on models, folders or tar archives of them.

    Without PATHS, on onnxruntime's own test models. The exit status is 1 for any miss that is not known.
    """
    if not (paths or (FOLDER / ARCHIVE).exists()):
        raise click.UsageError(f"{FOLDER / ARCHIVE} is absent. Name some models.")
    trials, passed, judged, wrong, new = only or tuple(TRIALS), Counter(), 0, 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        models = [model for path in paths or [FOLDER / ARCHIVE] for model in models_in(path, scratch)]
        for model in models:
            found = outcomes(model, trials)
            judged += bool(found)
            passed.update(each.trial for each in found if not each.fault)
            for each in (each for each in found if each.fault):
                wrong += each.is_wrong
                new += each.is_wrong or model.name not in KNOWN_MISSES
                click.echo(f"{model.name}: {each.trial}: {each.fault}")
    click.echo(f"onnxruntime runs {judged} of {len(models)} models steadily. Of those:")
    click.echo(", ".join(f"{trial} {passed[trial]}" for trial in trials) + f"; {wrong} wrong")
    raise SystemExit(bool(new or not judged))


if __name__ == "__main__":
    sweep()
