"""Random graphs, disguised copies of them, and random edits whose effect on a diff is known."""

from dataclasses import dataclass, field, replace

from passes import Graph, OperatorBuilder, Port, Tensor
from passes.ir import Editor, Input

UNARY = ("Relu", "Exp", "Neg", "Sqrt")
BINARY = ("Add", "Mul", "Sub")


def random_graph(random, size):
    """Few ops and few shapes, so that most nodes are told apart by their place alone.

    No two are interchangeable: inputs are numbered, all lead to the sink, and no op follows itself.
    """
    build = OperatorBuilder()
    nodes = [build.data(f"x{index}", [4, 8]) for index in range(3)]
    for index in range(size):
        inputs = random.sample(nodes[-8:], random.choice((1, 2)))
        op = random.choice([op for op in (BINARY if inputs[1:] else UNARY) if op != inputs[0].op])
        shape = [4, random.choice((8, 16, 32))]
        nodes.append(build.op(op, *inputs, name=f"n{index}", shape=shape, alpha=random.randrange(3)))
    return build.outputs(*(node for node in nodes if not build.graph.uses(node)))


def disguised(graph, random, *, reuse_names=False):
    """A copy in another order with other names, and the new name for each old one."""
    nodes = random.sample(graph.nodes, len(graph))
    ids = {node.id: index for index, node in enumerate(nodes)}
    names = [node.name for node in graph.nodes] if reuse_names else [f"v{index}" for index in ids.values()]
    scopes = {scope: f"body{index}" if scope else "" for index, scope in enumerate(graph.scopes)}
    copies = [
        replace(
            node,
            id=ids[node.id],
            name=name,
            inputs=tuple(Input(at and Port(ids[at.node], at.output), tensor) for at, tensor in node.inputs),
            control_inputs=tuple(ids[each] for each in node.control_inputs),
            scope=scopes[node.scope],
            subgraphs=tuple(scopes[each] for each in node.subgraphs),
        )
        for node, name in zip(nodes, names, strict=True)
    ]
    subgraphs = {scopes[name]: attrs for name, attrs in graph.header.subgraphs.items()}
    renamed = {node.name: name for node, name in zip(nodes, names, strict=True)}
    return Graph.of(copies, replace(graph.header, subgraphs=subgraphs)), renamed


@dataclass
class Edited:
    graph: Graph
    added: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    changed: set = field(default_factory=set)


def edited(graph, random, edits=5):
    """Edit nodes that are not neighbours, since two edits side by side can often be told as one."""
    edit, result, touched = Editor(graph), Edited(graph), set()
    places = [node for node in random.sample(graph.nodes, len(graph)) if node.source() and graph.uses(node)]
    for node in places:
        around = {node.id, *(each.id for each in graph.predecessors(node) + graph.successors(node))}
        if edits and node.id not in touched:
            random.choice((_insert, _remove, _set_attribute, _set_dtype, _set_op))(edit, node, result)
            touched |= around
            edits -= 1
    result.graph = edit.graph
    return result


def _insert(edit, node, result):
    cast = edit.add(f"{node.name}_cast", "Cast", [node.source()], [edit.graph.output(node.source())])
    edit.connect(cast, node, 0)
    result.added.add(cast.name)


def _remove(edit, node, result):
    edit.replace_uses(node, node.source())
    edit.remove(node)
    result.removed.add(node.name)


def _set_attribute(edit, node, result):
    result.changed.add(edit.update_attrs(node, alpha=7).name)


def _set_dtype(edit, node, result):
    result.changed.add(edit.set_output(node, 0, Tensor.plain("int8", node.tensors[0].shape)).name)


def _set_op(edit, node, result):
    result.changed.add(edit.update(node, op="Custom").name)
