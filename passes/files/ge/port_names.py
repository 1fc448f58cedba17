"""The names of an op's ports, which a dump keeps as two parallel lists of attributes."""

from collections.abc import Sequence
from typing import Any


def take_port_names(attrs: dict[str, Any], side: str) -> tuple[str, ...]:
    """The names of the inputs or outputs, without the default ones at the end.

    Lists that do not name each port once stay attributes.
    """
    for prefix in (f"_{side}_name", f"_{side}_name_idx"):
        listed = _listed(attrs, prefix)
        if listed and listed.keys() == set(range(len(attrs[f"{prefix}_key"]))):
            del attrs[f"{prefix}_key"], attrs[f"{prefix}_value"]
            names = [listed[port] for port in sorted(listed)]
            while names and names[-1] == _default(side, len(names) - 1):
                names.pop()
            return tuple(names)
    return ()


def put_port_names(attrs: dict[str, Any], side: str, names: Sequence[str], ports: int) -> None:
    """Name every port, because the compiler's shape inference skips the formats of one without a name."""
    prefix = f"_{side}_name"
    known = dict(enumerate(names)) or _listed(attrs, prefix)
    if named := {port: _default(side, port) for port in range(ports)} | known:
        order = sorted(named, key=named.__getitem__)
        attrs[f"{prefix}_key"], attrs[f"{prefix}_value"] = [named[port] for port in order], order


def _default(side: str, port: int) -> str:
    return f"__{side}{port}"


def _listed(attrs: dict[str, Any], prefix: str) -> dict[int, str]:
    names, ports = attrs.get(f"{prefix}_key"), attrs.get(f"{prefix}_value")
    if not (isinstance(names, tuple) and isinstance(ports, tuple) and len(names) == len(ports)):
        return {}
    pairs = zip(ports, names, strict=True)
    return {port: name for port, name in pairs if type(port) is int and isinstance(name, str)}
