"""What the expressions of a kernel script stand for, from a table of its variables."""

import ast
from typing import Any, NamedTuple

from passes._support.errors import FileError
from passes._support.wording import count, did_you_mean
from passes.files.kernel.script.drafts import DraftGraph, DraftNode, Output
from passes.ir import Expr, dtypes, expressions
from passes.ir.expressions import to_text

_SIGNS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
}
_DTYPE_NAMES = {"double": "float64", "bf16": "bfloat16"}


class AxisOf(NamedTuple):
    graph: DraftGraph
    id: int


def dotted(tree: ast.expr) -> list[str]:
    """The names in ``ascir.ops.Load``, from ``ascir`` on. Empty for anything but such a chain."""
    names = []
    while isinstance(tree, ast.Attribute):
        names.append(tree.attr)
        tree = tree.value
    names = [tree.id, *reversed(names)] if isinstance(tree, ast.Name) else []
    return names[names.index("ascir") :] if "ascir" in names else names


def not_a(kind: str, tree: ast.AST) -> FileError:
    return FileError(f"{ast.unparse(tree)[:60]} is not {kind}.")


class Variables:
    """Each method reads an expression as one kind of thing, or says that it is none."""

    def __init__(self) -> None:
        self.table: dict[str, Any] = {}

    def value(self, tree: ast.expr) -> Any:
        """A graph, node, output, axis, size, number, text or dtype name, or a list of these."""
        match tree:
            case ast.Constant(value=str() | float() | bool() as constant):
                return constant
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=float(number))):
                return -number
            case ast.Name(id=name) if name in self.table:
                return self.table[name]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._single(each) for each in items]
            case ast.Attribute(attr=name) if dotted(tree)[:-1] == ["ascir", "dtypes"]:
                return dtypes.parse(_DTYPE_NAMES.get(name, name)).name
            case ast.Attribute(value=owner, attr="y"):
                return Output(self.of(DraftNode, owner, "a node"))
            case ast.Attribute(value=owner, attr="size" | "dtype" | "axis" | "strides" as name):
                return self._field(owner, name)
            case ast.Subscript(value=owner, slice=ast.Constant(value=int(number))):
                node = self.of(Output, owner, "the outputs of a node").node
                if number >= len(node.views):
                    raise FileError(
                        f"{node.name} has {count(len(node.views), 'output')}, so none is {number}."
                    )
                return Output(node, number)
        return self._arithmetic(tree)

    def of(self, kind: Any, tree: ast.expr, words: str) -> Any:
        if isinstance(tree, ast.Name) and tree.id not in self.table:
            raise FileError(f"{tree.id} has not been given a value.{did_you_mean(tree.id, self.table)}")
        if not isinstance(found := self.value(tree), kind):
            raise not_a(words, tree)
        return found

    def size(self, tree: ast.expr) -> Expr:
        if isinstance(found := self.value(tree), bool) or not isinstance(found, Expr):
            raise not_a("a size", tree)
        return found

    def list_of(self, kind: Any, tree: ast.expr, words: str) -> list[Any]:
        items: list[Any] = self.of(list, tree, words)
        if not all(isinstance(each, kind) for each in items):
            raise not_a(words, tree)
        return items

    def sources(self, tree: ast.expr) -> list[Output]:
        """A bare node stands for its output 0."""
        words = "a node, an output or a list of those"
        found = self.of(list | DraftNode | Output, tree, words)
        items = self.list_of(DraftNode | Output, tree, words) if isinstance(found, list) else [found]
        return [Output(each) if isinstance(each, DraftNode) else each for each in items]

    def _single(self, tree: ast.expr) -> Any:
        if isinstance(found := self.value(tree), list):
            raise FileError("A list inside a list has no meaning in a kernel script.")
        return found

    def _field(self, owner: ast.expr, name: str) -> Any:
        found = self.of(AxisOf | Output, owner, "an axis or an output")
        if isinstance(found, AxisOf):
            if name != "size":
                raise FileError(f"An axis has no {name}.")
            return found.graph.axes[found.id].size
        view, graph = found.node.views[found.number], found.node.graph or DraftGraph("")
        axes = [AxisOf(graph, each) for each in view.axes]
        return {"dtype": view.dtype, "axis": axes, "size": list(view.repeats), "strides": list(view.strides)}[
            name
        ]

    def _arithmetic(self, tree: ast.expr) -> Expr:
        """Each step goes through the reader of size expressions, so that its limits hold."""
        match tree:
            case ast.Constant(value=int(number)):
                return expressions.parse(hex(number))
            case ast.Name(id=name):
                # A real dump uses symbols that it never creates.
                return expressions.symbol(name)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return expressions.parse(f"-{self._text(operand)}")
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _SIGNS:
                return expressions.parse(f"{self._text(left)} {_SIGNS[type(op)]} {self._text(right)}")
            case ast.Call(func=function, args=arguments, keywords=[]) if dotted(function)[:-1] in (
                [],
                ["ascir"],
            ):
                name = "".join(dotted(function)[-1:])
                if name != "SizeExpr":
                    return expressions.parse(f"{name}({', '.join(map(self._text, arguments))})")
                if arguments and isinstance(arguments[0], ast.List):
                    arguments = arguments[0].elts
                return expressions.parse("*".join(map(self._text, arguments)) or "1")
        raise not_a("something that a kernel script is read for", tree)

    def _text(self, tree: ast.expr) -> str:
        return f"({to_text(self.size(tree))})"
