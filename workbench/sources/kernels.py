"""The kernel nested in a node: ``inside`` holds the address at which that node is selected."""

from dataclasses import replace

from passes import Error, Graph
from workbench.sources.lookup import Lookup
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.state.recorded import compare, counts_bookkeeping
from workbench.state.source import LazyStage, Source
from workbench.state.stage import TimelineStage


def inside(outer: Address, node_id: int | str) -> Address:
    return Address({"inside": outer.as_reference.changed(node=node_id).nested})


def entering(state: PageState, node_id: int) -> Address:
    """Where the step opens this kernel by itself, only the selection keeps the page outside."""
    unselected = replace(state, address=state.address.changed(node=None))
    if (holder := unselected.pair.holder) and holder.id == node_id:
        return unselected.address
    return inside(state.address, node_id).with_preferences_of(state.address)


def find(address: Address, lookup: Lookup) -> Source:
    """If the step outside changes the kernel, the kernel opens as a comparison of its two versions."""
    outer = lookup.resolve(Address.parse(address.get("inside")))
    node, pair = outer.selected, outer.pair
    versions = [graph.get(node) for graph in (pair.before, pair.after)] if node else []
    kernels = [each.kernel for each in versions if each and each.kernel is not None]
    if node is None or not kernels:
        raise Error(f"{node.name if node else 'That node'} holds no kernel here.")
    bookkeeping = counts_bookkeeping(address)
    label = pair.stage.name if pair.stage else pair.title

    def compute(graph: Graph) -> TimelineStage:
        return compare(label, graph, kernels[-1], bookkeeping=bookkeeping)

    changes = node.id in pair.changes and kernels[0] is not kernels[-1]
    around = outer.timeline.source
    return Source(
        ("kernel", outer.timeline.key(outer.position.stage), outer.position, node.id),
        f"{node.name} in {around.title}",
        lambda: kernels[0],
        description=f"The kernel in {node.name}.",
        advice="Passes that you add here change nothing outside it.",
        opens_at=label if changes else None,
        recorded=(LazyStage(bookkeeping, label, compute),) if changes else (),
        input_label=node.name,
        ancestors=(*around.ancestors, (outer.scope or pair.after.name or "root", outer.address)),
    )
