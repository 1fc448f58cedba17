"""``passes convert``."""

import click

from passes._support.console import say
from passes._support.wording import count
from passes.cli.console import json_option, say_json
from passes.files import load, save


@click.command()
@click.argument("file")
@click.argument("out")
@json_option
def convert(file: str, out: str, as_json: bool) -> None:
    """Write a graph as another kind of file.

    OUT ends in .json for Graph JSON, in .txt for the compiler's text, or in .onnx.
    A further .gz compresses it.
    """
    graph = load(file)
    save(graph, out)
    if as_json:
        say_json({"nodes": len(graph), "output": out})
    else:
        say([f"Wrote {count(len(graph), 'node')} to {out}."])
