"""ONNX ops that we do not evaluate go to onnxruntime.

It can abort on a bad node, so it runs in a process of its own, which starts on first need.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from passes import ops
from passes.ir import Array, Graph, Node
from passes.ops.onnx_nodes import onnx_name

_SECONDS_FOR_A_NODE = 120
_QUANTIZED_WEIGHTS = {
    "QLinearConv": (3, 5), "QLinearMatMul": (3, 5), "QGemm": (3, 5), "MatMulInteger": (1, 3),
    "DynamicQuantizeMatMul": (1, 3), "MatMulIntegerToFloat": (1, 5), "QAttention": (1, 7),
}  # fmt: skip
"""By op: the inputs that hold its weights and their zero point."""


def evaluate(graph: Graph, node: Node, inputs: Sequence[Array | None]) -> list[Array]:
    """Inputs and outputs are in origin terms. Raises `ops.Unsupported` or `ops.Invalid`."""
    from passes.files.onnx_writer import one_node_model  # Importing onnx is slow.

    model, feed = one_node_model(graph, node, _with_unsigned_weights(node, inputs))
    status, answer = _WORKER.ask(model.SerializeToString(), feed)
    if isinstance(answer, list):
        return answer
    raise (ops.Invalid if status == "invalid" else ops.Unsupported)(answer)


def _with_unsigned_weights(node: Node, inputs: Sequence[Array | None]) -> list[Array | None]:
    """On AVX2, onnxruntime's sums of uint8 times int8 saturate. The same weights as uint8 give exact ones."""
    places = _QUANTIZED_WEIGHTS.get(onnx_name(node.op), ())
    signed = {at: each for at, each in enumerate(inputs) if each is not None and each.dtype == np.int8}
    if 0 in signed or not all(at in signed for at in places):
        return list(inputs)
    shifted = {at: np.asarray(signed[at].astype(np.int16) + 128, np.uint8) for at in places}
    return [shifted.get(at, each) for at, each in enumerate(inputs)]


class _Worker:
    def __init__(self) -> None:
        self._forget()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, model: bytes, feed: Mapping[str, Array]) -> tuple[str, list[Array] | str]:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                script, pipe = Path(__file__).with_name("onnx_runtime_worker.py"), subprocess.PIPE
                command = [sys.executable, "-P", str(script)]
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            assert self._process.stdin
            assert self._process.stdout
            watchdog = threading.Timer(_SECONDS_FOR_A_NODE, self._process.kill)
            watchdog.start()
            try:
                pickle.dump((model, feed), self._process.stdin)
                self._process.stdin.flush()
                answer: tuple[str, list[Array] | str] = pickle.load(self._process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self._stop()
                return "unsupported", "onnxruntime crashed on it, or took too long"
            except BaseException:
                self._stop()  # Its late answer must not pass for that to the next question.
                raise
            finally:
                watchdog.cancel()
            return answer

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


_WORKER = _Worker()
