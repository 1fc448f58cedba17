"""Which new node takes the place of which old one, so that the two can share a spot in the layout."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from passes import NodeChange, Step

Changes = Mapping[int, NodeChange]


def shared_places(steps: Sequence[Step], boxes: Container[int]) -> dict[int, int]:
    """For a node that a step adds: the first node that stood in its place. No graph has both."""
    comings = Counter(
        node for step in steps for node, each in step.changes.items() if not (each.before and each.after)
    )
    last = {node: each for step in steps for node, each in step.changes.items()}
    # A node that leaves and comes back would find its place taken.
    returning = {node for node, times in comings.items() if times > (1 if last[node].after else 2)}
    places: dict[int, int] = {}
    for step in steps:
        for new, old in replacements(step.changes, boxes).items():
            coexist = (
                new in graph and old in graph for each in step.phases for graph in (each.before, each.after)
            )
            if returning.isdisjoint((new, old)) and not any(coexist):
                places[new] = places.get(old, old)
    return places


def replacements(changes: Changes, boxes: Container[int]) -> dict[int, int]:
    """An added node replaces the removed one whose reader it took over, and so on up their inputs."""
    added = {node: each.after for node, each in changes.items() if each.before is None and node in boxes}
    removed = {node: each.before for node, each in changes.items() if each.after is None and node in boxes}
    found: dict[int, int] = {}
    if not (added and removed):
        return found
    pairs = [(each.after, each.before) for each in changes.values() if each.before and each.after]
    for new_reader, old_reader in pairs:
        for (new, _), (old, _) in zip(new_reader.inputs, old_reader.inputs, strict=False):
            if new and old and (new_node := added.get(new.node)) and (old_node := removed.get(old.node)):
                del added[new.node], removed[old.node]
                found[new.node] = old.node
                pairs.append((new_node, old_node))
    return found
