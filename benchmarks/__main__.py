"""The command ``python -m benchmarks``."""

import inspect
import os
import platform
import tempfile
import time
from pathlib import Path

import click

from benchmarks.measures import MEASURES
from benchmarks.plan import Plan
from benchmarks.transformer import Models


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("measures", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1,
    help="Multiply every graph's size, as in 0.1 for a quick look. The targets are stated for 1.",
)
@click.option(
    "--dump",
    "dumps",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A ge_proto file of your own to time the reader on as well.",
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the generated models in this folder.",
)
@click.option(
    "--patience",
    type=click.FloatRange(0, min_open=True),
    default=Plan.patience_seconds,
    show_default=True,
    help="The seconds that Netron gets for one graph.",
)
def main(
    measures: tuple[str, ...], scale: float, dumps: tuple[Path, ...], keep: Path | None, patience: float
) -> None:
    """Run the measures named, or all, and print each ratio beside its target. A miss gives exit status 1."""
    click.echo(
        f"Python {platform.python_version()} on {platform.system()}, {os.cpu_count()} cores, {_load()}"
    )
    start, missed = time.monotonic(), 0
    with tempfile.TemporaryDirectory() as scratch:
        plan = Plan(Models(keep or Path(scratch)), scale, dumps, patience)
        plan.models.folder.mkdir(parents=True, exist_ok=True)
        for name in measures or MEASURES:
            click.secho(f"\n{name}: {inspect.getdoc(MEASURES[name])}", bold=True)
            for figure in MEASURES[name](plan):
                click.secho(str(figure), fg="red" if figure.is_missed else None)
                missed += figure.is_missed
    click.echo(f"\nTargets missed: {missed}. It took {time.monotonic() - start:.0f} s, {_load()}.")
    raise SystemExit(bool(missed))


def _load() -> str:
    return f"load average {os.getloadavg()[0]:.1f}"


if __name__ == "__main__":
    main()
