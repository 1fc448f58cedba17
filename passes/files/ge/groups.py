"""Attribute groups: the typed blocks that newer dumps keep beside the attributes."""

from passes.files.protobuf import Message


def take_group(owner: Message, name: str) -> tuple[Message | None, Message]:
    """The attribute group of this name, and its owner without it."""
    groups = owner.child("attr_groups")
    entries = groups.children("attr_group_def")
    found = next((entry.child(name) for entry in entries if name in entry), None)
    if found is None:
        return None, owner
    rest = groups.replace(attr_group_def=[entry for entry in entries if name not in entry])
    return found, owner.replace(attr_groups=rest if rest.fields else None)


def put_group(owner: Message, name: str, group: Message) -> Message:
    groups = owner.child("attr_groups")
    entries = [*groups.values("attr_group_def"), Message({name: [group]})]
    return owner.replace(attr_groups=groups.replace(attr_group_def=entries))
