"""Changed copies of frozen dataclasses, for the paths that make one for each node or edge."""

import dataclasses
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

_Record = TypeVar("_Record")


def updated(record: _Record, /, **fields: Any) -> _Record:
    """Like `dataclasses.replace`, but the record itself if it has these values already.

    So what a step leaves as it was stays shared with earlier graphs, and compares equal at once.
    """
    kind: type = type(record)
    positions, read_all = _layout(kind)
    differs = False
    for name, value in fields.items():
        if name not in positions:
            raise TypeError(f"{kind.__name__} has no field {name!r}")
        differs = differs or ((old := getattr(record, name)) is not value and old != value)
    if not differs:
        return record
    values = list(read_all(record))
    for name, value in fields.items():
        values[positions[name]] = value
    return type(record)(*values)


@cache
def _layout(kind: type) -> tuple[dict[str, int], "attrgetter[tuple[Any, ...]]"]:
    names = [each.name for each in dataclasses.fields(kind)]
    return {name: position for position, name in enumerate(names)}, attrgetter(*names)
