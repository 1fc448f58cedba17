"""Kernels that turn a shape into a value. This is where symbolic values come from."""

from passes.ops.calls import whole_results
from passes.ops.dims import product
from passes.ops.registry import Call, Dims, Operand, Unsupported
from passes.ops.symbolic.kernel import Working, kernel
from passes.ops.symbolic.values import operand


def _shapes(call: Call) -> list[Dims]:
    for index in range(len(call.inputs)):
        if call.input(index).shape is None:
            raise Unsupported(f"input {index} has no symbolic shape")
    return [call.shape(index) for index in range(len(call.inputs))]


@kernel("Shape")
@kernel("ShapeN", original=False)
def shape(call: Call, working: Working) -> list[Operand]:
    working.how = f"lists the dims of {'its' if len(call.inputs) == 1 else 'each'} input"
    pairs = zip(_shapes(call), whole_results(call), strict=False)
    return [operand(result.dtype, (len(dims),), dims) for dims, result in pairs]


@kernel("Size", "Rank", original=False)
def size_or_rank(call: Call, working: Working) -> list[Operand]:
    working.how = f"{'multiplies' if call.op == 'Size' else 'counts'} the dims of its input"
    measure = product if call.op == "Size" else len
    pairs = zip(_shapes(call), whole_results(call), strict=False)
    return [operand(result.dtype, (), [measure(dims)]) for dims, result in pairs]
