"""Serves the page from a background thread, for the command, a notebook or a test."""

import errno
import logging
import os
import socket
import threading
from collections.abc import Sequence
from typing import Any, Self
from urllib.parse import quote

import waitress
from waitress import wasyncore

import passes
from workbench.locations import LOOPBACK as LOOPBACK
from workbench.resolver import Resolver
from workbench.server import guards, spooling
from workbench.server.page import create_app

ANY_PORT = 0
THREADS = 200
"""Requests that wait for long work each hold one, and progress and Cancel need more beside them."""
CONNECTIONS = 400
"""A browser opens up to six. Windows cannot watch more than 512."""

_EVERY_ADDRESS = ("0.0.0.0", "::")
_STOP_SECONDS = 2
_SLACK_BYTES = 2**26


class Server:
    """A running server. Use it in a ``with`` block, or call `stop`."""

    def __init__(self, resolver: Resolver, listener: socket.socket, host: str) -> None:
        self.resolver = resolver
        self.port: int = listener.getsockname()[1]
        token = guards.token_for(host)
        self.url = page_url(host, self.port, token)
        """With the token, if the server needs one."""
        self._channels: dict[int, Any] = {}
        self._waitress = waitress.create_server(
            create_app(resolver, token).server,
            map=self._channels,
            sockets=[listener],
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            # Waitress spools a body to disk before the app sees it, and cuts off a longer one.
            max_request_body_size=resolver.uploads.max_file_bytes + _SLACK_BYTES,
            ident="pass-workbench",
        )
        self._waitress.channel_class = spooling.Channel
        self._thread = threading.Thread(target=self._waitress.run, name="pass-workbench", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def wait(self) -> None:
        """Block until it is stopped."""
        while self.is_running:
            # On Windows, Ctrl-C does not interrupt a join without a timeout.
            self._thread.join(0.5)

    def stop(self) -> None:
        """Cancel the work under way and free the port."""
        if not self.is_running:
            return
        self.resolver.jobs.cancel_all()
        self._waitress.task_dispatcher.shutdown(timeout=_STOP_SECONDS)
        # Sockets may be closed only by the thread that watches them.
        self._waitress.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def start(resolver: Resolver, host: str = LOOPBACK, ports: Sequence[int] = (ANY_PORT,)) -> Server:
    """Serve on the first of `ports` that is free. The page answers as soon as this returns."""
    # Waitress warns of every request that has to wait its turn, or is dropped at the end.
    logging.getLogger("waitress").setLevel(logging.ERROR)
    return Server(resolver, _listen(host, ports), host)


def page_url(host: str, port: int, token: str | None) -> str:
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?token={quote(token)}" if token else "")


def _listen(host: str, ports: Sequence[int]) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
                raise passes.Error(f"Cannot listen on {host}, port {port}: {cause}.") from None
    raise passes.Error(f"Port {ports[0]} is in use. Stop what runs there, or choose another with --port.")
