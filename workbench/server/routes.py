"""What the page's scripts ask of the server directly: moves, files, progress and Cancel."""

from functools import partial
from numbers import Real
from typing import Any

import flask
from werkzeug.exceptions import RequestEntityTooLarge

from workbench.actions.dispatch import navigate
from workbench.drawing.frames import frame
from workbench.resolver import Resolver
from workbench.server.messages import check_fields, received
from workbench.sources.uploads import TooLarge
from workbench.state.address import Address


def register(server: flask.Flask, resolver: Resolver) -> None:
    _serve_moves(server, resolver)
    _serve_files(server, resolver)


def _serve_moves(server: flask.Flask, resolver: Resolver) -> None:
    """These go round Dash, whose renderer would take longer over them than the server does."""

    @server.post("/move")
    def move() -> dict[str, Any]:
        request = received(job=str, address=str, actions=list, held=str)
        for action in request["actions"]:
            check_fields(action)
        draw = partial(frame, held=request["held"])
        with resolver.jobs.run(request["job"]):
            arrival = navigate(resolver, Address.parse(request["address"]), request["actions"], draw)
        return {"title": arrival.state.timeline.source.title, "frame": arrival.drawn, "error": arrival.error}

    @server.post("/window")
    def window() -> dict[str, Any]:
        request = received(address=str, x=Real, y=Real, held=str)
        state = resolver.resolve(Address.parse(request["address"]))
        return {"frame": frame(state, (request["x"], request["y"]), request["held"])}

    @server.route("/jobs/<name>", methods=["GET", "DELETE"])
    def job_status(name: str) -> dict[str, str]:
        """A job that has ended reads as one with nothing to do."""
        jobs = resolver.jobs.named(name)
        if flask.request.method == "DELETE":
            for job in jobs:
                job.cancelled = True
        return {"doing": jobs[-1].doing if jobs else ""}


def _serve_files(server: flask.Flask, resolver: Resolver) -> None:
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
        name = "".join(filter(str.isprintable, key.partition("/")[2])) or "download"
        path = resolver.uploads.path(key).absolute()
        return flask.send_file(path, "application/octet-stream", as_attachment=True, download_name=name)
