"""The requests that the page's scripts make, without a browser."""

import json
import secrets
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit


class Visitor:
    """Talks to a server that the test has started."""

    def __init__(self, url):
        self._server = urlsplit(url)

    def ask(self, method, path, body=None, headers=None):
        """The status, the headers and the content."""
        connection = HTTPConnection(self._server.hostname, self._server.port, timeout=120)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def json(self, *request):
        status, _, content = self.ask(*request)
        assert status == 200, content
        return json.loads(content)

    def move(self, address, *actions, job=None):
        request = {"job": job or secrets.token_hex(8), "address": address, "actions": actions, "held": ""}
        return self.json("POST", "/move", json.dumps(request), {"Content-Type": "application/json"})

    def upload(self, content, name):
        """The address of the file."""
        return "?upload=" + quote(self.json("POST", f"/upload?name={quote(name)}", content)["key"])


def graph_file(*names):
    """Graph JSON for a chain of nodes with these names."""
    nodes = [
        {"name": name, "op": "Identity" if before else "Data", "inputs": [before] if before else []}
        | {"outputs": [{"dtype": "float16", "shape": [2]}]}
        for before, name in zip((None, *names), names, strict=False)
    ]
    return json.dumps({"nodes": nodes}).encode()


def drawn_names(reply):
    return {box["data"]["name"] for box, *_ in reply["frame"]["after"].values()}
