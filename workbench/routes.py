"""What the page's scripts ask of the server directly: uploads, progress and Cancel."""

import flask
from werkzeug.exceptions import RequestEntityTooLarge

from workbench.state.bench import Bench
from workbench.state.uploads import TooLarge


def register(server: flask.Flask, bench: Bench) -> None:
    @server.post("/upload")
    def upload() -> dict[str, str]:
        try:
            return {
                "key": bench.uploads.store(flask.request.stream, flask.request.args.get("name", "upload"))
            }
        except TooLarge as error:
            raise RequestEntityTooLarge(str(error)) from None

    @server.get("/upload")
    def would_fit() -> dict[str, str]:
        """The page asks first: a browser that is cut off while it sends does not read the reason."""
        if flask.request.args.get("size", 0, int) > bench.uploads.max_file_bytes:
            return {"error": str(TooLarge(bench.uploads.max_file_bytes))}
        return {}

    @server.route("/jobs/<name>", methods=["GET", "DELETE"])
    def job_status(name: str) -> dict[str, str]:
        job = bench.jobs.find(name)
        if flask.request.method == "DELETE":
            job.cancelled = True
        return {"doing": job.doing}
