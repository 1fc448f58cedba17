"""What must hold of every model that onnxruntime can run. A trial raises if it does not."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import onnx
import onnxruntime

import passes
from passes.ir import Graph
from passes.ops.onnx_nodes import PREFIX, RECORD, opset_of, without_record

TOLERANCE = 5e-3
"""Of a result's largest magnitude. Folding a float16 constant rounds otherwise than onnxruntime does."""
_SIZES = ((3, 7, 4), (2, 16, 16), (2,), (1,))
_RANDOM_OPS = ("Random", "Bernoulli", "Multinomial")


class Wrong(AssertionError):
    """The engine gave an answer, and onnxruntime contradicts it."""


def tensors_of(model, feed, *, inner_too=False):
    """What onnxruntime computes, by name, with its optimizer off."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    if inner_too:
        inner = {name for node in model.graph.node for name in node.output}
        names = sorted(inner - {"", *(each.name for each in model.graph.output)})
        probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    values = onnxruntime.InferenceSession(probe.SerializeToString(), options).run(None, feed)
    return {info.name: value for info, value in zip(probe.graph.output, values, strict=True)}


def _feed(model, sizes):
    random, bound, feed = np.random.default_rng(0), {}, {}
    held = {each.name for each in model.graph.initializer}
    for info in (each for each in model.graph.input if each.name not in held):
        kind = info.type.tensor_type
        shape = [
            max(dim.dim_value, 0) or bound.setdefault(dim.dim_param, sizes[len(bound) % len(sizes)])
            for dim in kind.shape.dim
        ]
        if np.prod(shape, dtype=float) > 2**22:
            raise MemoryError(info.name)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
        if "mask" in info.name:
            feed[info.name] = np.ones(shape, dtype)
        else:
            values = random.standard_normal(shape) if dtype.kind == "f" else random.integers(2, size=shape)
            feed[info.name] = np.asarray(values).astype(dtype)
    return feed


@dataclass
class Subject:
    """A model, inputs on which it runs, and its results on them."""

    path: str
    model: onnx.ModelProto
    feed: dict
    results: dict

    @classmethod
    def of(cls, path):
        """None for a model that onnxruntime cannot run on seeded inputs, or whose results are random."""
        for sizes in _SIZES:
            try:
                model = onnx.load(path)
                subject = cls(path, model, feed := _feed(model, sizes), tensors_of(model, feed))
                subject.require_same_results(model, tolerance=0)
            except Exception:
                continue
            return None if any(map(_may_be_random, model.graph.node)) else subject
        return None

    @cached_property
    def graph(self):
        return passes.load(self.path)

    def after(self, pipeline, check=False):
        run = passes.run(self.graph, pipeline, check=check)
        assert run.error is None, run.error
        return run

    def require_same_results(self, model, tolerance=TOLERANCE):
        results = tensors_of(model, self.feed)
        if list(results) != list(self.results):
            raise Wrong(f"the results are called {list(results)}")
        for name, expected in self.results.items():
            if not _agree(expected, results[name], tolerance):
                raise Wrong(f"the result {name!r} differs")

    def require_true_declarations(self, model):
        """Of the shapes that the file did not itself declare."""
        values = tensors_of(model, self.feed, inner_too=True) | self.feed
        sizes = {}
        for info in (*model.graph.input, *model.graph.output, *model.graph.value_info):
            kind, value = info.type.tensor_type, values.get(info.name)
            if kind.HasField("shape") and isinstance(value, np.ndarray):
                claimed = [
                    sizes.setdefault(dim.dim_param, size) if dim.dim_param else max(dim.dim_value, 0) or size
                    for dim, size in zip(kind.shape.dim, value.shape, strict=False)
                ]
                is_true = len(kind.shape.dim) == value.ndim and tuple(claimed) == value.shape
                if not is_true and info not in (
                    *self.model.graph.input,
                    *self.model.graph.output,
                    *self.model.graph.value_info,
                ):
                    raise Wrong(f"{info.name!r} is declared otherwise than its shape {value.shape}")


def _may_be_random(node):
    return node.op_type.startswith(_RANDOM_OPS) or (node.op_type == "Dropout" and len(node.input) > 2)


def _agree(expected, actual, tolerance):
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(_agree, expected, actual, [tolerance] * len(actual)))
    if not isinstance(expected, np.ndarray):
        return expected == actual
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(expected, actual)
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    return np.allclose(expected.astype(float), actual.astype(float), 0, tolerance * scale, equal_nan=True)


def written(graph):
    return onnx.load_from_string(passes.to_bytes(graph, "model.onnx"))


def shapes(subject):
    """`infer-symbolic` gives every tensor a shape, whose rank and fixed dims are the real ones."""
    values = tensors_of(subject.model, subject.feed, inner_too=True)
    for node in subject.after("infer-symbolic").graph.nodes_in():
        for tensor in node.tensors:
            dims, value = tensor.symbolic_shape, values.get(tensor.name)
            if isinstance(value, np.ndarray):
                assert dims is not None, f"{node.op} gives no shape"
                pairs = zip(dims, value.shape, strict=False)
                if len(dims) != value.ndim or any(isinstance(a, int) and a != b for a, b in pairs):
                    raise Wrong(f"{tensor.name!r} is {value.shape}, not {dims}")


def round_trip(subject):
    """Through Graph JSON and back, the model has the same nodes and gives exactly the same results."""

    def nodes(model):
        return Counter(
            (each.name, each.domain, each.op_type, *each.input, *each.output) for each in model.graph.node
        )

    model = written(passes.from_bytes(passes.to_bytes(subject.graph, "graph.json"), "graph.json"))
    subject.require_same_results(model, tolerance=0)
    assert nodes(model) == nodes(subject.model), "the nodes differ"


def _meaning_alone(node):
    """That a ClipByValue is ONNX's belongs to its meaning: it decides which of two crossed limits wins."""
    kept = {RECORD: {"opset": opset_of(node)}} if node.op == "ClipByValue" else {}
    return without_record(node.fields) | kept


def meanings(subject):
    """With no memory of how they were read, our ops are written so that they give the same results."""
    nodes = (
        node
        if node.op.startswith(PREFIX) or node.subgraphs or node.op == "Const"
        else replace(node, fields=_meaning_alone(node))
        for node in subject.graph.nodes
    )
    model = written(Graph.of(nodes, subject.graph.header))
    subject.require_same_results(model)
    subject.require_true_declarations(model)


def simplify(subject):
    """The simplified model gives the same results, and declares only true shapes."""
    model = written(subject.after("simplify").graph)
    subject.require_same_results(model)
    subject.require_true_declarations(model)


def checks(subject):
    """`lower` goes through, and the checks find fault with none of its steps."""
    bad = subject.after("lower", check=True).first_bad_step
    assert bad is None, f"the checks object to {bad.title!r}"


TRIALS = {each.__name__.replace("_", "-"): each for each in (shapes, round_trip, meanings, simplify, checks)}
