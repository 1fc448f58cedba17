"""The web server: start-up, guards, every route, and the page put together from its panels."""

from workbench.server.serving import ANY_PORT, LOOPBACK, Server, page_url, start

__all__ = ["ANY_PORT", "LOOPBACK", "Server", "page_url", "start"]
