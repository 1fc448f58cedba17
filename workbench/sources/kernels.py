"""The kernel nested in a node: ``inside`` holds the address at which that node is selected."""

from passes import Error, Graph, Stage
from workbench.state.address import Address
from workbench.state.recorded import compare, counts_bookkeeping
from workbench.sources.lookup import Lookup
from workbench.state.source import Slot, Source
from workbench.state.page_state import View


def entering(view: View, node_id: int) -> Address:
    outer = view.address.changed(node=node_id, scope=None, tab=None, edit=None, add=None)
    return Address({"inside": outer.nested}).changed(tab=view.address.query.get("tab"))


def find(address: Address, lookup: Lookup) -> Source:
    """Where the moment outside changes the kernel, it opens as a comparison of its two versions."""
    outer = lookup.view(Address.parse(address.get("inside")))
    node, moment = outer.selected, outer.moment
    versions = [graph.get(node) for graph in (moment.before, moment.after)] if node else []
    kernels = [each.kernel for each in versions if each and each.kernel is not None]
    if node is None or not kernels:
        raise Error(f"{node.name if node else 'That node'} holds no kernel here.")
    bookkeeping = counts_bookkeeping(address)
    label = moment.stage.name if moment.stage else moment.title

    def compute(graph: Graph) -> Stage:
        return compare(label, graph, kernels[-1], bookkeeping=bookkeeping)

    changes = node.id in moment.changes and kernels[0] is not kernels[-1]
    around = outer.timeline.source
    return Source(
        ("kernel", outer.timeline.key(outer.position.stage), outer.position, node.id),
        f"{node.name} in {around.title}",
        lambda: kernels[0],
        description=f"The kernel in {node.name}. Passes that you add here change nothing outside it.",
        opens_at=label if changes else None,
        recorded=(Slot(bookkeeping, label, compute),) if changes else (),
        input_label=node.name,
        trail=(*around.trail, (outer.scope or moment.after.name or "root", outer.address)),
    )
