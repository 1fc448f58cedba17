"""The command ``pass-workbench export``."""

import os
from pathlib import Path

import click

import passes
from passes._support import console
from passes._support.atomic import write_whole
from workbench.export import kinds
from workbench.export.static import THEMES
from workbench.resolver import Resolver
from workbench.state.address import RESULT, Address, Position
from workbench.state.page_state import PageState

_OF_ONE_POSITION = ("svg", "json", "txt", "onnx")


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("-p", "--pipeline", help="Passes to apply, such as infer-shape,split-shape-n.")
@click.option(
    "-o", "--output", required=True, metavar="OUT", type=click.Path(path_type=Path), help="The file to write."
)
@click.option("--at", metavar="PLACE", help="input, result, or pass, step and phase from 1, as in 4.1.2.")
@click.option(
    "--select", metavar="NODE", help="The node to select. A picture of a large graph is cut around it."
)
@click.option(
    "--address", default="", metavar="QUERY", help="What to show, as in the page's URL: story=main&at=3."
)
@click.option("--theme", type=click.Choice(THEMES), default=THEMES[0], help="The colours of a picture.")
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A Python file with passes of your own. May be repeated.",
)
@click.option("--example", metavar="NAME", help="A built-in example, in place of PATHS.")
@click.option("--lesson", metavar="NAME", help="A built-in lesson, in place of PATHS.")
def export(
    paths: tuple[Path, ...],
    pipeline: str | None,
    output: Path,
    at: str | None,
    select: str | None,
    address: str,
    theme: str,
    plugins: tuple[Path, ...],
    example: str | None,
    lesson: str | None,
) -> None:
    """Write a run, a diff or a lesson to a file, without a browser.

    PATHS is a graph, two graphs to compare, a folder of dumps, a lesson or a workspace.
    The ending of OUT chooses what is written:

    \b
      .html       one page that steps with the keys, offline
      .svg        before and after, as a picture
      .workspace  graphs, pipeline and position, to open again
      .json .txt  the graph, as Graph JSON or ge_proto text
      .onnx       the graph, as an ONNX model
      .zip        the step at --at, cut out as two small models with their inputs
      .sh         the command line that repeats the run
    """
    ending = kinds.ending_of(output.name)
    asked = Address.typed(address)
    named = [bool(paths), bool(example), bool(lesson)].count(True)
    if named > 1 or not (named or asked.source):
        raise passes.Error("Name what to export: either PATHS, --example or --lesson.")
    _check_paths(paths, output)
    resolver = Resolver(paths, pipeline, plugins=plugins, address=address)
    if broken := resolver.plugins.current().errors if plugins else ():
        raise broken[-1]
    state = resolver.resolve(
        asked.changed(**Address().changed(example=example, lesson=lesson, p=pipeline).query)
    )
    is_compared = not state.address.query.keys().isdisjoint(("compare", "series"))
    if len(resolver.paths.given) > 1 and not (asked.source or is_compared):
        raise passes.Error("Only graph files can be compared. Export a folder or an archive by itself.")
    if state.timeline.source.guide.has_stops and pipeline is not None:
        raise passes.Error("A lesson has its own pipeline. Leave out -p.")
    position = _position(state, at or asked.query.get("at"), ending)
    state = resolver.resolve(state.address.changed(veil=None, at=position))
    if select is not None:
        state = resolver.resolve(state.address.changed(node=state.pair.named(select).id))
    failure = next((each.failure for each in state.timeline.stages() if each.failure), None)
    if failure and failure.bad_input:
        raise passes.Error(str(failure))
    with console.never_collected():
        _save(output, kinds.export(output.name, kinds.ExportRequest(resolver, state, theme)))
    console.say([f"Wrote {output}"])
    if failure:
        console.complain(str(failure))
        raise SystemExit(console.FAILED)


def _check_paths(paths: tuple[Path, ...], output: Path) -> None:
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path's own raises on a name that is too long)
            raise passes.Error(f"{path}: There is no such file or folder.")
        if os.path.realpath(path) == os.path.realpath(output):
            raise passes.Error(f"{output} is also the input. Choose another name.")


def _position(state: PageState, at: str | None, ending: str) -> Position:
    """A picture or a graph shows the result, unless ``--at`` or a workspace names another position."""
    if at is None:
        source = state.timeline.source
        wants_result = ending in _OF_ONE_POSITION and not (
            source.guide.has_saved_position or source.ancestors
        )
        return Position(RESULT) if wants_result else state.position
    position = Position.parse(at)
    if str(position) != at:
        raise passes.Error(f"--at takes input, result, or pass, step and phase as in 4.1.2, not {at!r}.")
    if position.stage != RESULT and (nearest := state.timeline.nearest(position)) != position:
        raise passes.Error(f"The run has no place {at}. The nearest is {nearest}.")
    return position


def _save(path: Path, content: bytes) -> None:
    try:
        write_whole(path, [content])
    except OSError as error:
        raise passes.Error(f"Cannot write {path}: {error.strerror}.") from None
