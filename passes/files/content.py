"""A file on its way to a reader."""

import re
from dataclasses import dataclass
from typing import Any

from passes._support import json_text
from passes._support.lazy import cached_property
from passes._support.text import decode, decode_head
from passes.files import protobuf
from passes.files.side_files import Folder

HEAD_BYTES = 16_384

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
PROTOBUF_START = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+
    (?: graph | name | version | custom_version | attr | attr_groups | op | input | output
      | ir_version | producer_name | opset_import | node | versions | asc_graph_attr | asc_node | graph_name )
    \s*+ [:{<]""",
    re.VERBOSE,
)
ONNX_TEXT_START = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+ < (?:\s++|\#[^\n]*+)*+
    (?: ir_version | opset_import | producer_name | producer_version | domain | model_version | doc_string )
    \s*+ :""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class FileContent:
    """Its content in the forms that readers want. Each is worked out once, when first asked for."""

    data: bytes
    name: str
    folder: Folder | None = None

    @cached_property
    def head(self) -> str:
        """The start of the text; empty for a binary file."""
        head = decode_head(self.data[:HEAD_BYTES])
        return "" if _CONTROL_CHARACTER.search(head) else head

    @cached_property
    def text(self) -> str:
        return decode(self.data)

    @cached_property
    def json(self) -> Any:
        """None unless the file is JSON."""
        return json_text.parse(self.text) if json_text.START.match(self.head) else None

    @cached_property
    def message(self) -> protobuf.Message:
        """Empty unless the file is protobuf text."""
        return protobuf.parse(self.text) if self.head and PROTOBUF_START.match(self.text) else protobuf.EMPTY

    def has_key(self, key: str) -> bool:
        """Whether the file is a JSON object with this key."""
        return isinstance(self.json, dict) and key in self.json

    def has_field(self, *fields: str) -> bool:
        """Whether the file is protobuf text with any of these fields at its top level."""
        return any(field in self.message for field in fields)
