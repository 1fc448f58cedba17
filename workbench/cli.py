"""The command ``pass-workbench``. It serves the page, unless its first word names another command."""

import gc
import signal
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

import passes
from passes._support import console
from workbench.locations import LOOPBACK

if TYPE_CHECKING:
    from workbench.server import Server

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
SECONDS_PER_TURN = 0.001
LARGE_FILE_BYTES = 2**24
DEFAULT_PORTS = range(8050, 8100)
ANNOUNCE_AFTER_SECONDS = 2.0
PLUGIN_PATIENCE_SECONDS = 5.0


class ServeByDefault(console.Commands):
    """Runs `serve` when no command is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_own = args and args[0] in (*self.commands, *ctx.help_option_names, "--version")
        return super().parse_args(ctx, args if is_own else ["serve", *args])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (each for each in (*serve.params, *self.get_params(ctx)) if isinstance(each, click.Option))
        with formatter.section("Options"):
            formatter.write_dl([record for each in options if (record := each.get_help_record(ctx))])
        self.format_commands(ctx, formatter)


@click.group(
    "pass-workbench",
    cls=ServeByDefault,
    commands=console.ImportedOnUse({"export": "workbench.export.cli:export"}),
    subcommand_metavar="[PATHS]... | COMMAND ...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(passes.__version__, message="pass-workbench %(version)s")
def main() -> None:
    """Step through compiler passes in the browser, on an example or on the graph files at PATHS."""
    # Graphs are millions of long-lived objects without cycles: at the usual pace, collecting stalls all work.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


@main.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("-p", "--pipeline", help="Passes to apply, such as infer-shape,split-shape-n.")
@click.option(
    "--address", default="", metavar="QUERY", help="What to show, as in the page's URL: story=main&at=3."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"By default the first free one from {DEFAULT_PORTS[0]}."
)
@click.option(
    "--host",
    default=LOOPBACK,
    show_default=True,
    help="Where to listen. Beyond this machine, visitors need the token in the printed address.",
)
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python file with passes of your own. Saving it reloads it. May be repeated.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def serve(
    paths: tuple[Path, ...],
    pipeline: str | None,
    address: str,
    port: int | None,
    host: str,
    plugins: tuple[Path, ...],
    no_browser: bool,
) -> None:
    """Open the workbench. This is what happens when no command is named."""
    # A request needs many turns, and at the usual 5 ms each it would crawl while a file is read.
    sys.setswitchinterval(SECONDS_PER_TURN)
    with console.never_collected():
        from workbench import server
        from workbench.drawing.projection import projection_of
        from workbench.resolver import Resolver
        from workbench.state.address import Address

    resolver = Resolver(
        paths, pipeline, plugins=plugins, address=address, plugin_patience_seconds=PLUGIN_PATIENCE_SECONDS
    )
    with (
        _until_interrupted(),
        server.start(resolver, host, DEFAULT_PORTS if port is None else [port]) as running,
    ):
        opened = threading.Event()
        if any(path.stat().st_size > LARGE_FILE_BYTES for path in paths):
            opened.set()  # The browser starts while the file is read.
        threading.Thread(target=_announce, args=(running, opened, no_browser), daemon=True).start()
        broken = resolver.plugins.current().errors
        for error in broken:
            console.complain(*error.traceback.splitlines(), str(error))
        # The pipeline may name a pass of a broken plugin, which can be mended while the server runs.
        state = resolver.resolve(Address({"p": ""} if broken else {}))
        opened.set()
        with suppress(passes.Error, MemoryError):  # The page meets the same, and tells it.
            projection_of(state)  # It is laid out by the time that the browser has its scripts.
        del state  # It would outlive its place in the cache.
        running.wait()


def _announce(running: "Server", opened: threading.Event, no_browser: bool) -> None:
    """Bad input is mostly found before this speaks. For a large file, the page shows progress instead."""
    opened.wait(ANNOUNCE_AFTER_SECONDS)
    if running.is_running:
        console.say([f"Pass Workbench is at {running.url} (Ctrl-C stops it)"])
        if not no_browser:
            webbrowser.open(running.url)


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """Ctrl-C, and a service manager's signal, are the ordinary ways to stop."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        console.say(["", "Pass Workbench has stopped."])
    finally:
        signal.signal(signal.SIGTERM, previous)
