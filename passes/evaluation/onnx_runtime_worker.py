"""Runs each model that arrives on standard input, until that closes. It imports nothing of ours."""

import os
import pickle
import re
import sys
from typing import Any

import numpy as np


def answer(model: bytes, feed: dict[str, Any]) -> tuple[str, Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        return "invalid" if "ShapeInferenceError" in str(error) else "unsupported", _cause(error)
    try:
        results = session.run(None, feed)
    except Exception as error:
        # Its own errors are about the node. Python's are about dtypes that it cannot pass in or out.
        return "invalid" if "[ONNXRuntimeError]" in str(error) else "unsupported", _cause(error)
    if all(isinstance(each, np.ndarray) and each.dtype.kind in "biufc" for each in results):
        return "done", results
    return "unsupported", "it gives strings, a sequence or a map"


def _cause(error: Exception) -> str:
    """Without the codes and the places in its source that come first."""
    text = " ".join(str(error).split())
    last = re.split(r"Status Message: |\[\w+Error\] (?:: \d+ : \w+ : )?|was false\. ", text)[-1]
    return f"onnxruntime says: {last[:200].rstrip('. ')}"


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the library prints must not get among the answers.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump(answer(*pickle.load(sys.stdin.buffer)), answers)
        answers.flush()


if __name__ == "__main__":
    main()
