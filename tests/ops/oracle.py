"""Holds the symbolic shapes of an ONNX model against the tensors that it really gives."""

import numpy as np
import onnx
import onnxruntime

import passes
from passes.files import onnx_model
from passes.ir.expressions import substitute, symbols_in


def real_tensors(model, feeds):
    """Every computed tensor of the main graph, by name."""
    probe = onnx.ModelProto.FromString(model.SerializeToString())
    names = [name for node in probe.graph.node for name in node.output if name]
    listed = {each.name for each in probe.graph.output}
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in listed)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options)
    return dict(zip(names, session.run(names, feeds), strict=True))


def undeclared(model, feeds, *, symbolic=(), constant=()):
    """The model without declared shapes, and the sizes of the symbols that the `symbolic` inputs get."""
    model, sizes = onnx.ModelProto.FromString(model.SerializeToString()), {}
    del model.graph.value_info[:]
    for info in model.graph.output:
        if info.type.HasField("tensor_type"):
            info.type.tensor_type.ClearField("shape")
    for position, info in reversed(list(enumerate(model.graph.input))):
        if info.name in constant:
            model.graph.initializer.append(onnx.numpy_helper.from_array(feeds[info.name], info.name))
            del model.graph.input[position]
        elif info.name in symbolic:
            for axis, dim in enumerate(info.type.tensor_type.shape.dim):
                dim.dim_param = f"d{position}_{axis}"
                sizes[dim.dim_param] = feeds[info.name].shape[axis]
    return model, sizes


def inferred(model, sizes=None):
    hints = ",".join(f"{name}={size}" for name, size in (sizes or {}).items())
    graph = onnx_model.read(model.SerializeToString(), "model")
    run = passes.run(graph, f"infer-symbolic{{hints={hints}}}" if hints else "infer-symbolic")
    assert run.error is None, run.error.cause
    return run.graph


def compare(graph, real, sizes):
    """Fails at a wrong shape. Names the tensors without a shape, and those with an open dim."""
    sizes, missing, open_ = dict(sizes), [], []
    tensors = [each for node in graph.nodes_in() for each in node.tensors]
    for tensor in (each for each in tensors if isinstance(real.get(each.name), np.ndarray | np.generic)):
        shape, dims = real[tensor.name].shape, tensor.symbolic_shape
        if dims is None:
            missing.append(tensor.name)
            continue
        assert len(dims) == len(shape), f"{tensor.name} is {shape}, not {dims}"
        for dim, size in zip(dims, shape, strict=True):
            if unbound := symbols_in(dim) - sizes.keys():
                open_.append(tensor.name)
                sizes |= {dim.name: size} if dim.is_Symbol else {}
            assert unbound or substitute(dim, sizes) == size, f"{tensor.name} is {shape}, not {dims}"
    return missing, open_
