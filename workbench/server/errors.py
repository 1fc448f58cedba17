"""Whatever goes wrong in a request ends in words. Only a fault of the program leaves a traceback."""

import logging

import flask
from dash.exceptions import DependencyException, InvalidCallbackReturnValue
from werkzeug.exceptions import HTTPException

import passes
from workbench.server.messages import Malformed
from workbench.wording import error_text

_CALLBACK_PATH = "/_dash-update-component"


def error_response(error: Exception) -> tuple[flask.Response, int]:
    """The response to a request that raised: JSON for a script, and plain text for a browser's tab."""
    content, status = _described(error)
    if flask.request.accept_mimetypes.best_match(["application/json", "text/html"]) == "text/html":
        return flask.Response(content["error"], mimetype="text/plain"), status
    return flask.jsonify(content), status


def _described(error: Exception) -> tuple[dict[str, str], int]:
    if isinstance(error, HTTPException):
        return {"error": error.description or error.name}, error.code or 500
    if isinstance(error, passes.Error | passes.Cancelled):
        return {"error": error_text(error)}, 400
    if isinstance(error, DependencyException):
        return {"error": "There is no such script."}, 404
    # The callbacks tell their own failures, so this arose while Dash took the request apart.
    if flask.request.path == _CALLBACK_PATH and not isinstance(error, InvalidCallbackReturnValue):
        logging.getLogger(__name__).debug("A malformed request", exc_info=error)
        return _described(Malformed())
    return {"error": error_text(error)}, 500
