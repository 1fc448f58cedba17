"""Who may talk to the server, and what a browser may do with its answers."""

import ipaddress
import os
import secrets
from collections.abc import Iterable
from urllib.parse import urlencode, urlsplit

import flask
from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response

_READING_METHODS = ("GET", "HEAD")
_COOKIE_SECONDS = 30 * 24 * 3600
# A notebook frames the page: Jupyter from this machine, or VS Code from schemes of its own.
_FRAMED_BY = "'self' http://localhost:* http://127.0.0.1:* vscode-webview: vscode-file:"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def token_for(host: str) -> str | None:
    """A secret, if other machines can reach a server that listens on `host`."""
    return None if is_loopback(host) else os.environ.get("PASS_WORKBENCH_TOKEN") or secrets.token_urlsafe(18)


def protect(server: flask.Flask, token: str | None, script_hashes: Iterable[str]) -> None:
    """Without a token only this machine's names are served; with one, whoever has it."""
    headers = {**_HEADERS, "Content-Security-Policy": _content_policy(script_hashes)}

    def admit() -> Response | None:
        _refuse_other_sites()
        if token is not None:
            return _demand(token)
        _refuse_foreign_host()
        return None

    # Ahead of Dash's own hooks, which do work.
    server.before_request_funcs.setdefault(None, []).insert(0, admit)

    @server.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(headers)
        return response


def _content_policy(script_hashes: Iterable[str]) -> str:
    """No source is another host. Dash's components and Plotly write their styles inline."""
    return "; ".join(
        [
            "default-src 'self'",
            f"script-src 'self' {' '.join(script_hashes)}",
            "style-src 'self' 'unsafe-inline'",
            "img-src 'self' data: blob:",
            "font-src 'self' data:",
            "object-src 'none'",
            "base-uri 'none'",
            "form-action 'self'",
            f"frame-ancestors {_FRAMED_BY}",
        ]
    )


def _refuse_foreign_host() -> None:
    """A site can point its own name at 127.0.0.1, but its requests still carry that name."""
    try:
        name = urlsplit(f"//{flask.request.headers.get('Host', '')}")
        is_local = name.username is None and is_loopback(name.hostname or "")
    except ValueError:
        is_local = False
    if not is_local:
        raise Forbidden("This server answers only to localhost. Start it with --host to share it.")


def _refuse_other_sites() -> None:
    """Browsers say where a request comes from. A script such as curl does not, and is let through."""
    request = flask.request
    if request.method in _READING_METHODS:
        return
    if "Sec-Fetch-Site" in request.headers:
        is_own = request.headers["Sec-Fetch-Site"] == "same-origin"
    else:
        is_own = request.origin is None or request.origin.partition("://")[2] == request.headers.get("Host")
    if not is_own:
        raise Forbidden("Only the workbench's own page may do that.")


def _demand(token: str) -> Response | None:
    """A token in the address moves into a cookie, by a redirect that leaves no entry in the history."""
    request = flask.request
    # Cookies ignore ports, so two servers on one machine need two names.
    cookie = f"pass-workbench-{request.environ['SERVER_PORT']}"
    offered = request.args.get("token") if request.method in _READING_METHODS else None
    if not any(_matches(each, token) for each in (offered, request.cookies.get(cookie))):
        raise Forbidden("Open the address that the server printed at its start, with its token.")
    if offered is None:
        return None
    rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    response = flask.redirect(f"./?{rest}" if rest else "./", 303)
    response.set_cookie(cookie, token, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
    return response


def _matches(offered: str | None, token: str) -> bool:
    return offered is not None and secrets.compare_digest(offered.encode(), token.encode())
