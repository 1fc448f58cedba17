"""Small ONNX models from the onnx package's text syntax, and onnxruntime as their judge."""

import numpy as np
import onnx
import onnxruntime

import passes

HEADER = '<ir_version: 10, opset_import: ["": 18, "com.microsoft": 1, "own": 1]>'


def parsed(text, header=HEADER):
    return onnx.parser.parse_model(f"{header}\n{text}")


def loaded(text, header=HEADER):
    return passes.from_bytes(parsed(text, header).SerializeToString(), "model.onnx")


def results(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    content = model if isinstance(model, bytes) else model.SerializeToString()
    return onnxruntime.InferenceSession(content, options).run(None, feed)


def floats(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def tensors(graph):
    return {each.name: each for node in graph.nodes for each in node.tensors}


def computing_ops(graph):
    return [node.op for node in graph.nodes if node.op not in ("Const", "Data", "NetOutput")]
