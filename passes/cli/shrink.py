"""``passes shrink``."""

import re
from pathlib import Path

import click

from passes import analysis
from passes._support.console import say
from passes._support.wording import count
from passes.cli.console import json_option, plugin_option, prints_to_stderr, say_json
from passes.files import load, save
from passes.files.disk import save_file
from passes.plugins import load_plugins


@click.command()
@click.argument("file")
@click.option("-p", "--pipeline", required=True, help="The passes that go wrong on the graph.")
@click.option("-o", "--output", metavar="OUT", help="Write the small graph here (.json or .txt).")
@click.option(
    "--test", metavar="FILE", help="Write the pytest case here. By default test_OUT.py, beside OUT."
)
@plugin_option
@json_option
def shrink(
    file: str, pipeline: str, output: str | None, test: str | None, plugins: tuple[str, ...], as_json: bool
) -> None:
    """Cut a graph down to a small one that fails in the same way.

    It keeps the first error that --check finds, or else the failure or crash of a pass, and makes a
    pytest case of the result. With neither OUT nor --test, the case is printed.
    """
    graph = load(file)
    with prints_to_stderr():
        shrunk = analysis.shrink(graph, pipeline, known=load_plugins(plugins))
    if output is not None:
        save(shrunk.graph, output)
        test = test or str(_test_beside(Path(output)))
    if test is not None:
        save_file(test, lambda _: shrunk.test.encode())
    sizes = f"{len(graph):,} → {count(len(shrunk.graph), 'node')} in {count(shrunk.attempts, 'attempt')}"
    if as_json:
        counts = {"nodes_before": len(graph), "nodes_after": len(shrunk.graph), "attempts": shrunk.attempts}
        say_json(
            counts | {"problem": shrunk.problem, "output": output, "test": test, "test_text": shrunk.test}
        )
    elif test is None:
        say([f"# {sizes.replace('→', 'to')}.", *shrunk.test.splitlines()])
    else:
        say([f"{sizes}.", shrunk.problem, *(f"Wrote {each}." for each in (output, test) if each)])


def _test_beside(output: Path) -> Path:
    return output.with_name(f"test_{re.sub(r'[^A-Za-z0-9]+', '_', output.stem)}.py")
