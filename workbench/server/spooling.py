"""Waitress keeps a request's body in a temporary file, and would hang up without a word if that fails."""

import json
from contextlib import suppress
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error


class _NoRoom(Error):  # type: ignore[misc]
    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = [("Content-Type", "application/json")]
        return "507 Insufficient Storage", headers, json.dumps({"error": self.body}).encode()


class _Spool(OverflowableBuffer):  # type: ignore[misc]
    """After a failure it drops the rest: a browser reads no answer before it has sent all."""

    failure = ""

    def append(self, data: bytes) -> None:
        if self.failure:
            return
        try:
            super().append(data)
        except OSError as error:
            self.failure = error.strerror or str(error)
            self.close()

    def __len__(self) -> int:
        return 0 if self.failure else int(super().__len__())

    def close(self) -> None:
        with suppress(OSError):  # Closing flushes.
            super().close()


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    body_rcv: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Spool(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.completed and self.body_rcv is not None and (failure := self.body_rcv.buf.failure):
            self.error = _NoRoom(
                f"The server cannot hold the upload in its temporary folder: {failure}. Make room there, "
                "or name the file on the command line."
            )
        return consumed


class Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser
