"""How much a file may hold. Each limit is far above real use; past it comes a quick refusal."""

from passes.errors import FileError

MAX_BYTES = 2**31
"""Of one file after unpacking, which is also the most that protobuf can write."""
MAX_ARCHIVE_BYTES = 2**34
"""Of all the members of an archive together, after unpacking."""
MAX_FILES = 100_000
"""In one folder or archive."""
MAX_NODES = 1_000_000
MAX_PORTS = 100_000
"""Outputs that edges use but the file does not describe."""
MAX_RANK = 64
MAX_AXES = 10_000
"""In the table of one kernel."""
MAX_NESTING = 100
"""Of blocks, lists and objects within each other."""
MAX_SUBGRAPH_DEPTH = 24


def check(amount: int, limit: int, what: str) -> None:
    """Refuse an amount past its limit. ``what`` is a plural, such as ``nodes``."""
    if amount > limit:
        raise FileError(f"More than {limit:,} {what}, which is the limit.")
