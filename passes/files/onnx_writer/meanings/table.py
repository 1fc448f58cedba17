"""The table of how each op of ours is said in ONNX."""

from collections.abc import Callable, Sequence

from passes.files.onnx_writer.emitter import Emitter, Ref

Meaning = Callable[[Emitter], Ref | Sequence[Ref | None]]
MEANINGS: dict[str, Meaning] = {}


def writes(*ops: str) -> Callable[[Meaning], Meaning]:
    """Enter a function that adds the op's nodes to the emitter, and returns its outputs."""

    def register(function: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(ops, function))
        return function

    return register
