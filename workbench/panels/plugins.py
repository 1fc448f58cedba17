"""Plugins on the page: what is wrong with them, and a way for the page to learn that one was saved."""

import hashlib

from dash import html

from passes import PluginError
from workbench.resolver import Resolver
from workbench.ui.components import Children, attributes
from workbench.ui.regions import Region


def component(resolver: Resolver) -> Region:
    """The page polls only if there are files to watch."""
    watches = attributes(data_watches="files") if resolver.plugins.paths else {}
    banner = html.Div(id="plugin-errors", className="banner", role="alert", **watches)
    return Region(banner, lambda state: list(map(_report, resolver.plugins.current().errors)))


def _report(error: PluginError) -> html.Div:
    parts: list[Children] = [html.B("A plugin does not load"), html.Span(str(error))]
    parts.append(html.Small("If an earlier version loaded, that one stays in use."))
    if error.traceback:
        parts.append(html.Pre(error.traceback, className="traceback"))
    return html.Div(parts, className="finding error")


def stamp(resolver: Resolver) -> str:
    """Changes with the code in use, and with the errors."""
    loaded = resolver.plugins.current()
    errors = [(str(each), each.traceback) for each in loaded.errors]
    return hashlib.sha256(ascii((loaded.version, errors)).encode()).hexdigest()
