"""What the server accepts as the body of a request."""

from typing import Any

import flask
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, UnsupportedMediaType

MAX_REQUEST_BYTES = 2**26


class Malformed(BadRequest):
    description = "This is no request that the page makes. If the server is a newer one, reload the page."


def check_body() -> None:
    """An upload goes to disk in pieces, and has a limit of its own. All else is read into memory."""
    request = flask.request
    if request.path != "/upload" and (request.content_length or 0) > MAX_REQUEST_BYTES:
        raise RequestEntityTooLarge(f"A request may have up to {MAX_REQUEST_BYTES:,} bytes.")
    if request.content_encoding:
        raise UnsupportedMediaType("A request may not be compressed.")


def received(**fields: type) -> dict[str, Any]:
    """The JSON object in the request's body, which must have fields of these types."""
    try:
        message: dict[str, Any] = flask.request.get_json()
    except RecursionError:
        raise Malformed from None
    check_fields(message, **fields)
    return message


def check_fields(message: object, **fields: type) -> None:
    if not isinstance(message, dict):
        raise Malformed
    if not all(isinstance(message.get(key), kind) for key, kind in fields.items()):
        raise Malformed
