"""The statements of a kernel script."""

import ast
import re
import textwrap
import warnings
from dataclasses import replace
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import Error, FileError
from passes._support.wording import did_you_mean
from passes.files import limits
from passes.files.kernel.script.drafts import PORTS, DraftGraph, DraftNode, Output, finished
from passes.files.kernel.script.values import AxisOf, Variables, dotted, not_a
from passes.ir import Axis, Expr, Graph, View, dtypes
from passes.ir.expressions import symbol, to_text

MARK = re.compile(
    r"^[ \t]*(?:# Python code to construct AscGraph|(?:from|import) [\w., ]{0,80}\b(?:pyautofuse|ascir_api)\b"
    r"|\w{1,200} ?= ?[\w.]{0,40}ascir\.(?:Hint|Impl|Fused)Graph\()",
    re.MULTILINE,
)
"""A line that only a kernel script has."""

_IGNORED_CALLS = ("print", "set_axis_map", "infer_dtypes", "infer_dtype", "set_inputs", "set_outputs")
_VIEW_FIELDS = ("dtype", "axis", "size", "strides")
_STATEMENTS = {
    **dict.fromkeys((ast.For, ast.While), "a loop"),
    **dict.fromkeys((ast.If, ast.Match), "a condition"),
    ast.FunctionDef: "a function",
    ast.ClassDef: "a class",
}


class _PlacedError(FileError):
    pass


def read_script(text: str) -> Graph:
    limits.check(len(text), limits.MAX_SCRIPT_CHARACTERS, "characters in a script")
    try:
        with warnings.catch_warnings(action="ignore"):
            # A copy from a web page has no-break spaces, and one from a function is indented.
            tree = ast.parse(textwrap.dedent(text.replace("\xa0", " ")))
        return _Script().read(tree.body)
    except SyntaxError as error:
        raise FileError(f"Line {error.lineno or 1}: this is not valid Python ({error.msg}).") from None
    except (RecursionError, MemoryError):
        raise FileError("An expression in the script is nested too deeply.") from None


class _Script:
    """The top level of a script, or the body of a function that returns one kernel."""

    def __init__(self) -> None:
        self._variables = Variables()
        self._graph: DraftGraph | None = None
        self._nodes: list[DraftNode] = []
        self._kernels: dict[str, Graph] = {}

    def read(self, statements: list[ast.stmt]) -> Graph:
        for statement in with_checkpoints(statements):
            if isinstance(statement, ast.Return) or _starts_the_compiler(statement):
                break
            try:
                self._statement(statement)
            except _PlacedError:
                raise
            except Error as error:
                raise _PlacedError(f"Line {statement.lineno}: {error}") from None
        if self._graph is None:
            raise FileError("The script makes no graph: it has no ascir.HintGraph(...). It may be cut off.")
        return finished(self._graph, self._nodes)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import() | ast.ImportFrom() if "ascir_api" in ast.unparse(statement):
                raise FileError(
                    "Scripts in the style of ascir_api, which derives the views itself, are not read."
                )
            case ast.Import() | ast.ImportFrom() | ast.Assert() | ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr(value=value):
                self._result(value)
            case ast.Assign(targets=targets, value=value):
                self._assign(targets, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign([target], value)
            case ast.FunctionDef(name=name, body=[*_, ast.Return()] as body) if name.startswith("Get"):
                self._kernels[name] = _Script().read(body)
            case _:
                raise FileError(
                    f"This is {_STATEMENTS.get(type(statement), 'no plain assignment or call')}. A script "
                    "is never run, so it must make its graph in plain statements, as the py_code dump of "
                    "its kernel does."
                )

    def _assign(self, targets: list[ast.expr], value: ast.expr) -> None:
        names = [each.id for each in targets if isinstance(each, ast.Name)]
        if names:
            self._variables.table.update(dict.fromkeys(names, self._result(value)))
        for target in targets:
            if isinstance(target, ast.Attribute):
                self._set(target, value)
            elif not isinstance(target, ast.Name):
                raise not_a("a variable or a field of a node", target)

    def _result(self, tree: ast.expr) -> Any:
        if not isinstance(tree, ast.Call):
            return self._variables.value(tree)
        arguments = [*tree.args, *(each.value for each in tree.keywords)]
        match dotted(tree.func), arguments:
            case ["ascir", "utils", *_], _:
                return None
            case [*_, name], _ if name in _IGNORED_CALLS:
                return None
            case ["ascir", "HintGraph" | "ImplGraph" | "FusedGraph" as kind], [name]:
                if self._graph:
                    raise FileError("The script makes a second graph, and a file can hold only one.")
                self._graph = DraftGraph(
                    self._name(name), kind == "FusedGraph", "impl" if kind == "ImplGraph" else "hint"
                )
                return self._graph
            case ["ascir", "ops", op], [name, *rest]:
                return self._add_node(op, self._name(name), rest)
            case [_, "create_size"], [name]:
                self._owner(tree).sizes[self._name(name)] = None
                return symbol(self._name(name))
            case [_, "create_axis"], [name, size]:
                graph = self._owner(tree)
                graph.axes.append(Axis(self._name(name), self._variables.size(size)))
                limits.check(len(graph.axes), limits.MAX_AXES, "axes")
                return AxisOf(graph, len(graph.axes) - 1)
        return self._variables.value(tree)

    def _owner(self, call: ast.Call) -> DraftGraph:
        assert isinstance(call.func, ast.Attribute)
        graph: DraftGraph = self._variables.of(DraftGraph, call.func.value, "a graph")
        return graph

    def _name(self, tree: ast.expr) -> str:
        return str(self._variables.of(str, tree, "a name in quotes"))

    def _add_node(self, op: str, name: str, arguments: list[ast.expr]) -> DraftNode:
        node = DraftNode(name, op, self._graph, [View(dtypes.UNDEFINED)])
        for each in arguments:
            if isinstance(each, ast.Call) and (function := ".".join(dotted(each.func))) in self._kernels:
                node.kernel = self._kernels[function]
                results = {n.attrs["index"]: n.views[0].dtype for n in node.kernel.nodes if n.op == "Output"}
                node.views = [
                    View(results[index]) for index in sorted(results, key=lambda at: str(at).zfill(9))
                ]
            elif isinstance(outputs := self._variables.of(int | DraftGraph, each, "a graph or a count"), int):
                limits.check(len(self._nodes) + outputs, limits.MAX_PORTS, "outputs")
                node.views *= max(outputs, 1)
        self._nodes.append(node)
        return node

    def _set(self, target: ast.Attribute, value: ast.expr) -> None:
        variables, path = self._variables, dotted(target)
        if target.attr in _VIEW_FIELDS and path[1:2] != ["attr"]:
            self._describe(variables.of(Output, target.value, "an output"), target.attr, value)
            return
        if not path:
            raise not_a("a field of a node", target)
        node: DraftNode = variables.of(DraftNode, ast.Name(path[0]), "a node")
        match path[1:]:
            case [port] if port in PORTS:
                node.ports[port] = variables.sources(value)
            case ["attr", "sched", "axis"]:
                node.schedule = self._axes(value)
            case ["attr", "ir_attr", name]:
                given = variables.of(str | float | Expr, value, "a number, a text or a size")
                node.attrs[name] = given if isinstance(given, str | float | int) else to_text(given)
            case ["attr", "api" | "hint", _] | ["attr", "sched", "exec_order"]:
                pass
            case unknown:
                name, known = (
                    ".".join(unknown),
                    (*PORTS, "attr.sched.axis", *(f"y.{each}" for each in _VIEW_FIELDS)),
                )
                raise FileError(f"A node has no field {name}.{did_you_mean(name, known)}")

    def _describe(self, output: Output, name: str, value: ast.expr) -> None:
        changes: dict[str, Any]
        if name == "dtype":
            dtype = self._variables.of(str, value, "a dtype, such as ascir.dtypes.float16")
            changes = {"dtype": dtype if dtype == dtypes.UNDEFINED else dtypes.parse(dtype).name}
        elif name == "axis":
            changes = {"axes": self._axes(value)}
        else:
            changes = {
                "repeats" if name == "size" else name: self._variables.list_of(Expr, value, "a list of sizes")
            }
        if not (views := output.node.views):
            raise FileError(f"{output.node.name} has no output.")
        views[output.number] = replace(views[output.number], **changes)

    def _axes(self, tree: ast.expr) -> tuple[int, ...]:
        axes = self._variables.list_of(AxisOf, tree, "a list of axes from create_axis")
        limits.check(len(axes), limits.MAX_RANK, "axes")
        return tuple(each.id for each in axes)


def _starts_the_compiler(statement: ast.stmt) -> bool:
    calls = (each for each in ast.walk(statement) if isinstance(each, ast.Call))
    is_simple = isinstance(statement, ast.Assign | ast.Expr)
    return is_simple and any(
        dotted(each.func)[-1:] in (["Autofuser"], ["AutofuserOptions"]) for each in calls
    )
