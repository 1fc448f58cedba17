"""What a file declares its passes with: base classes, decorators, patterns and their configuration."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

from passes.ir import NodeId
from passes.plugins.ge.builder import GraphBuilder, TensorHolder
from passes.plugins.ge.enums import NamesWhatItLacks, PassStage, require
from passes.plugins.ge.handles import Graph, Node

_Method = TypeVar("_Method", bound=Callable[..., Any])
_Class = TypeVar("_Class", bound=type)


class PassContext(NamesWhatItLacks):
    def __init__(self, name: str, options: Sequence[str] = ()) -> None:
        self._name, self._error = name, ""
        self._options = dict(each.partition("=")[::2] for each in options)

    def get_pass_name(self) -> str:
        return self._name

    def set_pass_name(self, pass_name: str) -> None:
        self._name = pass_name

    def get_error_message(self) -> str:
        return self._error

    def set_error_message(self, error_message: str) -> None:
        self._error = error_message

    def get_option_value(self, option_key: str) -> str:
        if option_key not in self._options:
            raise RuntimeError(
                f"The compile option {option_key} is not set; options={option_key}=VALUE sets it"
            )
        return self._options[option_key]


@dataclass(frozen=True)
class NodeIo:
    node: Node
    index: int = 0


@dataclass(frozen=True)
class PatternMatcherConfig:
    _values: bool = False
    _attrs: bool = False

    def is_enable_const_value_match(self) -> bool:
        return self._values

    def is_enable_ir_attr_match(self) -> bool:
        return self._attrs


class PatternMatcherConfigBuilder(NamesWhatItLacks):
    def __init__(self) -> None:
        self._config = PatternMatcherConfig()

    def enable_const_value_match(self) -> Self:
        self._config = replace(self._config, _values=True)
        return self

    def enable_ir_attr_match(self) -> Self:
        self._config = replace(self._config, _attrs=True)
        return self

    def build(self) -> PatternMatcherConfig:
        return self._config


class Capture(NamedTuple):
    node: NodeId
    output: int
    meant: int
    """The output that the holder stands for. Unless told the index, the original takes output 0."""


class Pattern(NamesWhatItLacks):
    def __init__(self, graph: Graph) -> None:
        require(graph, Graph, "a pattern")
        self._graph = graph
        self._captures: list[Capture] = []

    def capture_tensor(self, source: TensorHolder | Node | NodeIo, index: int | None = None) -> Self:
        require(source, TensorHolder | Node | NodeIo, "a tensor to capture")
        if isinstance(source, TensorHolder):
            node, taken, meant = source._handle, 0, source._index
        elif isinstance(source, NodeIo):
            node, taken, meant = source.node, source.index, source.index
        else:
            node, taken, meant = source, 0, 0
        if index is not None:
            taken = meant = index
        self._captures.append(Capture(self._graph._own(node).id, taken, meant))
        return self


def create_pattern(graph: Graph) -> Pattern:
    return Pattern(graph)


def create_replacement(graph: Graph) -> Graph:
    require(graph, Graph, "a replacement")
    return graph


class Placeholders:
    """The `inputs` of a pattern or a replacement. Asking for one makes it, and all before it."""

    def __init__(self, name: str) -> None:
        self._builder = GraphBuilder(name)
        self._made: list[TensorHolder] = []

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            if index.stop is None:
                raise ValueError("a slice of inputs needs its stop, as in inputs[:3]")
            return [self[each] for each in range(index.start or 0, index.stop, index.step or 1)]
        if index < 0:
            raise IndexError("inputs are numbered from 0")
        self._made += [self._builder.create_input(each) for each in range(len(self._made), index + 1)]
        return self._made[index]

    def __iter__(self) -> Iterator[TensorHolder]:
        raise TypeError("inputs has no end; take a slice such as inputs[:3]")

    def build(self, returned: Any) -> tuple[Graph, list[TensorHolder]]:
        """The graph with these outputs, and its inputs followed by its outputs."""
        outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
        return self._builder.build_and_reset(outputs), [*self._made, *outputs]


def pattern(method: _Method) -> _Method:
    vars(method)["is_pattern"] = True
    return method


def pattern_methods(kind: type) -> list[Callable[..., Any]]:
    return [each for each in vars(kind).values() if getattr(each, "is_pattern", False)]


class FusionBasePass:
    def run(self, graph: Graph, context: PassContext) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method run(self, graph, context)")


class _Driven(FusionBasePass):
    """A pass whose `run` is the compiler's."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "run" in vars(cls):
            raise TypeError(f"{cls.__name__} is a pattern or decompose pass, and must not define run")
        if "patterns" in vars(cls) and pattern_methods(cls):
            raise TypeError(f"{cls.__name__} has both patterns() and @pattern methods")

    def meet_requirements(self, found: Any) -> Any:
        return True

    def replacement(self, found: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method replacement")


class PatternFusionPass(_Driven):
    _matcher_config: PatternMatcherConfig | None = None

    def __init__(self, matcher_config: PatternMatcherConfig | None = None) -> None:
        require(matcher_config, PatternMatcherConfig | None, "matcher_config")
        self._matcher_config = matcher_config

    def patterns(self) -> Iterable[Pattern | Graph] | None:
        kind = next((each for each in type(self).__mro__ if pattern_methods(each)), type(self))
        found = []
        for method in pattern_methods(kind):
            inputs = Placeholders(f"{kind.__name__}_{method.__name__}_pattern")
            graph, captured = inputs.build(method(self, inputs))
            found.append(Pattern(graph))
            for each in captured:
                found[-1].capture_tensor(each)
        return found


class DecomposePass(_Driven):
    pass


@dataclass(frozen=True)
class Registration:
    pass_name: str
    stage: PassStage
    cls: type
    op_types: tuple[str, ...] = ()


class Registrations:
    """The passes that one file has registered. Its methods are functions of ``ge.passes``."""

    def __init__(self) -> None:
        self._found: dict[str, Registration] = {}

    def register_fusion_pass(
        self, *, name: str, stage: PassStage, kind: str | None = None
    ) -> Callable[[_Class], _Class]:
        return self._decorator(name, stage, FusionBasePass, ())

    def register_decompose_pass(
        self, *, name: str, stage: PassStage, op_types: Iterable[str]
    ) -> Callable[[_Class], _Class]:
        if isinstance(op_types, str):
            raise TypeError(f"op_types is a list, as in [{op_types!r}]")
        if not (ops := tuple(op_types)):
            raise ValueError("op_types is empty")
        return self._decorator(name, stage, DecomposePass, ops)

    def get_registered_passes(self) -> list[Registration]:
        return list(self._found.values())

    def clear_registered_passes(self) -> None:
        self._found.clear()

    def _decorator(
        self, name: str, stage: PassStage, base: type, ops: tuple[str, ...]
    ) -> Callable[[_Class], _Class]:
        def register(cls: _Class) -> _Class:
            if not (isinstance(cls, type) and issubclass(cls, base)):
                raise TypeError(f"The pass {name} must be a subclass of {base.__name__}")
            if name in self._found:
                raise ValueError(f"The pass {name} is registered twice")
            self._found[name] = Registration(name, PassStage(stage), cls, ops)
            return cls

        return register
