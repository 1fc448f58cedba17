"""The command ``pass-workbench``."""

import logging
import webbrowser
from pathlib import Path

import click
import waitress

import passes
from workbench.page import create_app
from workbench.state.address import Address
from workbench.state.bench import Bench

HOST = "127.0.0.1"
DEFAULT_PORT = 8050


class BadInput(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("-p", "--pipeline", help="Passes to apply, such as infer-shape,split-shape-n.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def main(paths: tuple[Path, ...], pipeline: str | None, port: int, no_browser: bool) -> None:
    """Open the workbench on an example, or on the graph files at PATHS."""
    bench = Bench(paths, pipeline)
    try:
        bench.view(Address())
        server = waitress.create_server(create_app(bench).server, host=HOST, port=port, threads=8)
    except passes.Error as error:
        raise BadInput(str(error)) from None
    except OSError as error:
        raise BadInput(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    url = f"http://{HOST}:{server.effective_port}/"
    click.echo(f"Pass Workbench is at {url} (Ctrl-C stops it)")
    if not no_browser:
        webbrowser.open(url)
    server.run()
