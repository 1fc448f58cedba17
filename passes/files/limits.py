"""How much a file may hold. Each limit is far above real use; past it comes a quick refusal."""

from passes._support import json_text
from passes._support.errors import FileError
from passes.ir import tensors

MAX_BYTES = 2**31
"""Of one file after unpacking, which is also the most that protobuf can write."""
MAX_GZIP_RATIO = 500
"""Dumps stay far below it, and a bomb comes to 1,000. It is refused long before it reaches `MAX_BYTES`."""
BYTES_AT_ANY_RATIO = 2**28
MAX_ARCHIVE_BYTES = 2**34
"""Of all the members of an archive together, after unpacking."""
MAX_FILES = 100_000
"""In one folder or archive."""
MAX_NODES = 1_000_000
MAX_PORTS = 100_000
"""Outputs that edges use but the file does not describe."""
MAX_RANK = tensors.MAX_RANK
MAX_AXES = 10_000
"""In the table of one kernel."""
MAX_SCRIPT_CHARACTERS = 500_000
"""Python's syntax tree takes hundreds of bytes for each."""
MAX_NESTING = json_text.MAX_NESTING
"""Of blocks, lists and objects within each other."""
MAX_SUBGRAPH_DEPTH = 24


def check(amount: int, limit: int, what: str) -> None:
    """Refuse an amount past its limit. ``what`` is a plural, such as ``nodes``."""
    if amount > limit:
        raise FileError(f"More than {limit:,} {what}, which is the limit.")
