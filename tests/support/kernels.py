"""Small kernels, and the comparison of their values."""

import numpy as np

import passes
from passes.evaluation import kernels as kernel_interpreter
from passes.ir import Editor
from passes.ir.expressions import to_text


def loaded(table=None, dtype="float32", kind="impl", **load):
    """A builder, and its Load of the input x."""
    kernel = passes.KernelBuilder({"z0": 4, "z1": 6} if table is None else table, kind=kind)
    return kernel, kernel.op("Load", kernel.data("x", dtype), **load)


def stored(kernel, result, **store):
    return kernel.output("y", kernel.op("Store", result, **store))


def changed(graph, node, **fields):
    edit = Editor(graph)
    edit.update(graph.node(node), **fields)
    return edit.graph


def with_axes(graph, axes):
    edit = Editor(graph)
    edit.update_header(axes=tuple(axes))
    return edit.graph


def applied(graph, pipeline):
    run = passes.run(graph, pipeline)
    assert run.error is None, run.error.traceback or str(run.error)
    return run


def failure(graph, pipeline):
    run = passes.run(graph, pipeline)
    assert run.graph is graph
    assert not run.error.traceback
    return run.error.node, run.error.cause


def refusals(graph, pipeline):
    """Why a pass that changes nothing declined, by node name."""
    run = applied(graph, pipeline)
    assert run.steps == []
    return {each.node.name: each.why.reason for each in run.stages[0].refusals}


def findings(run):
    return [(finding.severity, finding.node) for finding in run.findings]


def input_names(graph, node):
    node = graph.node(node)
    return [graph.producer(node, index).name for index in range(len(node.inputs))]


def axis_names(graph, axes):
    return [graph.axes[axis].name for axis in axes]


def view_of(graph, node):
    view = graph.node(node).views[0]
    return axis_names(graph, view.axes), [*map(to_text, view.repeats)], [*map(to_text, view.strides)]


def seeded_inputs(graph, sizes):
    random = np.random.default_rng(0)
    return {
        name: random.uniform(0.5, 2, buffer.length).astype(buffer.dtype)
        for name, buffer in kernel_interpreter.input_buffers(graph, sizes).items()
    }


def same_values(before, after, numbers=(7, 5, 3, 2, 4)):
    symbols = sorted({*kernel_interpreter.size_symbols(before), *kernel_interpreter.size_symbols(after)})
    sizes = {name: numbers[index % len(numbers)] for index, name in enumerate(symbols)}
    inputs = seeded_inputs(before, sizes)
    expected, actual = (kernel_interpreter.run(graph, sizes, inputs) for graph in (before, after))
    return expected.keys() == actual.keys() and all(
        values.shape == actual[name].shape and np.allclose(values, actual[name], rtol=2e-3, equal_nan=True)
        for name, values in expected.items()
    )
