"""Every route that the page's scripts call. The panels are drawn by Dash, through `callbacks`."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any
from urllib.parse import quote

import flask
from werkzeug.exceptions import RequestEntityTooLarge

import passes
from workbench.actions.dispatch import navigate
from workbench.drawing.frames import Viewpoint, frame
from workbench.drawing.inference import pending_shapes
from workbench.export import kinds
from workbench.export.command import file_stem
from workbench.panels import plugins
from workbench.resolver import Resolver
from workbench.runtime.jobs import report
from workbench.server.messages import Malformed, check_fields, received
from workbench.sources import graph_edits, pipelines
from workbench.sources.uploads import TooLarge, name_of
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.ui import live
from workbench.ui.plain import serialized


def register(server: flask.Flask, resolver: Resolver) -> None:
    _serve_moves(server, resolver)
    _serve_uploads(server, resolver)
    _serve_exports(server, resolver)
    _serve_graph_editor(server, resolver)
    _serve_polls(server, resolver)


def _serve_moves(server: flask.Flask, resolver: Resolver) -> None:
    """These go round Dash, whose renderer would take longer over them than the server does."""

    @server.post("/move")
    def move() -> dict[str, Any]:
        request = received(job=str, address=str, actions=list, held=str)
        for action in request["actions"]:
            check_fields(action)
        draw = partial(frame, viewpoint=_viewpoint(request.get("view")), held=request["held"])
        with resolver.jobs.run(request["job"]):
            arrival = navigate(resolver, Address.parse(request["address"]), request["actions"], draw)
        _infer_shapes(resolver, arrival.state)
        title = arrival.state.timeline.source.title
        return {"title": title, "frame": arrival.drawn, "error": arrival.error, "notice": arrival.notice}

    @server.post("/window")
    def window() -> dict[str, Any]:
        request = received(address=str, x=Real, y=Real, held=str)
        state = resolver.resolve(Address.parse(request["address"]))
        _infer_shapes(resolver, state)
        return {"frame": frame(state, Viewpoint((request["x"], request["y"])), request["held"])}

    @server.get("/shapes")
    def shapes() -> dict[str, bool]:
        state = resolver.resolve(_asked())
        return {"isPending": _infer_shapes(resolver, state)}

    @server.route("/jobs/<name>", methods=["GET", "DELETE"])
    def job_status(name: str) -> dict[str, str]:
        """A job that has ended reads as one with nothing to do."""
        jobs = resolver.jobs.named(name)
        if flask.request.method == "DELETE":
            for job in jobs:
                job.cancelled = True
        return {"doing": jobs[-1].doing if jobs else ""}


def _asked() -> Address:
    return Address.parse(flask.request.args.get("address", ""))


def _viewpoint(view: Any) -> Viewpoint | None:
    if view is None:
        return None
    check_fields(view, x=Real, y=Real)
    if (box := view.get("box")) is not None:
        check_fields(box, node=int, name=str, x=Real, y=Real)
        box = box["node"], box["name"], (box["x"], box["y"])
    return Viewpoint((view["x"], view["y"]), view.get("place"), view.get("chosen"), box)


def _infer_shapes(resolver: Resolver, state: PageState) -> bool:
    """Start inferring the shapes of a very large graph, or keep at it. Returns whether they are still due."""
    tasks = pending_shapes(state)
    for task in tasks:
        resolver.background.schedule(task)
    return bool(tasks)


def _serve_uploads(server: flask.Flask, resolver: Resolver) -> None:
    @server.post("/upload")
    def upload() -> dict[str, str]:
        name = flask.request.args.get("name", "upload")
        try:
            return {"key": resolver.uploads.store(flask.request.stream, name)}
        except TooLarge as error:
            raise RequestEntityTooLarge(str(error)) from None

    @server.get("/upload")
    def would_fit() -> dict[str, str]:
        """The page asks first: a browser that is cut off while it sends does not read the reason."""
        if flask.request.args.get("size", 0, int) > resolver.uploads.max_file_bytes:
            return {"error": str(TooLarge(resolver.uploads.max_file_bytes))}
        return {}

    @server.get("/stored")
    def download_stored() -> flask.Response:
        key = flask.request.args.get("key", "")
        name = "".join(filter(str.isprintable, name_of(key))) or "download"
        path = resolver.uploads.path(key).absolute()
        return flask.send_file(path, "application/octet-stream", as_attachment=True, download_name=name)


def _serve_exports(server: flask.Flask, resolver: Resolver) -> None:
    @server.post("/export/<ending>")
    def download(ending: str) -> flask.Response:
        form = flask.request.form
        with resolver.jobs.run(form.get("job", "")):
            state = resolver.resolve(Address.parse(form.get("address", "")).changed(veil=None))
            name = f"{file_stem(state)}.{ending}"
            report("Exporting")
            content = kinds.export(name, kinds.ExportRequest(resolver, state, form.get("theme", "light")))
        return flask.Response(
            content, mimetype="application/octet-stream", headers={"X-File-Name": quote(name)}
        )


def _serve_graph_editor(server: flask.Flask, resolver: Resolver) -> None:
    def asked_state() -> PageState:
        return resolver.resolve(pipelines.left_side(_asked()))

    @server.get("/graph-text")
    def graph_text() -> dict[str, str]:
        return _or_error(lambda: {"text": graph_edits.editable_text(asked_state().timeline.input)})

    @server.post("/graph-text")
    def edit_graph() -> dict[str, str]:
        return _or_error(
            lambda: graph_edits.store_edit(
                resolver.uploads, asked_state(), flask.request.get_data(), _asked()
            )
        )


def _or_error(reply: Callable[[], dict[str, str]]) -> dict[str, str]:
    """A slip in the text gets an ordinary reply. A failed request would litter the browser's console."""
    try:
        return reply()
    except passes.Error as error:
        return {"error": str(error)}


def _serve_polls(server: flask.Flask, resolver: Resolver) -> None:
    @server.get("/plugins")
    def plugin_stamp() -> dict[str, str]:
        return {"stamp": plugins.stamp(resolver)}

    @server.post("/live")
    def refresh_parts() -> flask.Response:
        parts = received(parts=list)["parts"]
        for part in parts:
            check_fields(part, name=str, which=str, address=str)
            if part["name"] not in live.PARTS:
                raise Malformed
        return flask.Response(serialized(live.refresh(resolver, parts)), mimetype="application/json")

    @server.before_request
    def pause_tasks() -> None:
        # Polls do not pause them. Every poll but the one for live parts is a GET.
        if flask.request.method == "POST" and flask.request.endpoint != refresh_parts.__name__:
            flask.g.pauses_tasks = True
            resolver.background.request_began()

    @server.teardown_request
    def resume_tasks(_: BaseException | None) -> None:
        if flask.g.pop("pauses_tasks", False):
            resolver.background.request_ended()
