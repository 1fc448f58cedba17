"""Whatever goes wrong in a request ends in words. Only a fault of the program leaves a traceback."""

import logging
from typing import Any

import flask
from dash import set_props
from dash.exceptions import DependencyException, InvalidCallbackReturnValue
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge, UnsupportedMediaType

import passes
from workbench.state.navigation import in_words

FAILURE = "failure"
"""The id of the store through which a failed callback reaches the page's script."""
MAX_REQUEST_BYTES = 2**26

_CALLBACK_PATH = "/_dash-update-component"
_MALFORMED = "This is no request that the page makes. If the server is a newer one, reload the page."

Refusal = tuple[dict[str, str], int]


def show_in_page(error: Exception) -> None:
    """Dash's handler for a callback that raises. Its outputs stay as they were."""
    if isinstance(error, HTTPException):
        raise error
    set_props(FAILURE, {"data": in_words(error)})


def malformed() -> BadRequest:
    return BadRequest(_MALFORMED)


def check_fields(message: object, **fields: type) -> None:
    """Refuse what is not a JSON object with fields of these types."""
    if not (
        isinstance(message, dict) and all(isinstance(message.get(key), kind) for key, kind in fields.items())
    ):
        raise malformed()


def asked(**fields: type) -> dict[str, Any]:
    """The JSON object in the request's body, which must have fields of these types."""
    try:
        message: dict[str, Any] = flask.request.get_json()
    except RecursionError:
        raise malformed() from None
    check_fields(message, **fields)
    return message


def register(server: flask.Flask) -> None:
    server.before_request(_check_size)
    server.before_request(_check_encoding)
    server.register_error_handler(Exception, _refuse)


def _check_size() -> None:
    """An upload goes to disk in pieces, and has a limit of its own. All else is read into memory."""
    if flask.request.path != "/upload" and (flask.request.content_length or 0) > MAX_REQUEST_BYTES:
        raise RequestEntityTooLarge(f"A request may have up to {MAX_REQUEST_BYTES:,} bytes.")


def _check_encoding() -> None:
    if flask.request.content_encoding:
        raise UnsupportedMediaType("A request may not be compressed.")


def _refuse(error: Exception) -> Refusal:
    if isinstance(error, HTTPException):
        return {"error": error.description or error.name}, error.code or 500
    if isinstance(error, passes.Error | passes.Cancelled):
        return {"error": in_words(error)}, 400
    if isinstance(error, DependencyException):
        return {"error": "There is no such script."}, 404
    # A callback's own faults go to `show_in_page`, so this arose while Dash took the request apart.
    if flask.request.path == _CALLBACK_PATH and not isinstance(error, InvalidCallbackReturnValue):
        logging.getLogger(__name__).debug("A malformed request", exc_info=error)
        return {"error": _MALFORMED}, 400
    return {"error": in_words(error)}, 500
