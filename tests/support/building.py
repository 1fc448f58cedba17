"""Small operator graphs, a call for each node."""

import passes


class Build(passes.OperatorBuilder):
    """With two inputs of one shape, which each op has too unless it is given another."""

    def __init__(self, dtype="float32"):
        super().__init__()
        self.x, self.y = self.data("x", [2, 3], dtype), self.data("y", [2, 3], dtype)

    def __call__(self, op, *inputs, shape=(2, 3), **attrs):
        return self.op(op, *inputs, shape=shape, **attrs)

    def number(self, value, dtype="float32"):
        return self.const(f"c{len(self.graph)}", value, dtype)
