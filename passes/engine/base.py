"""The two kinds of pass."""

import inspect
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, ClassVar, dataclass_transform

from passes.engine.outcomes import Outcome
from passes.engine.rewriter import Rewriter
from passes.ir import Level, Node


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, kw_only=True)
class _Options:
    """Makes every subclass a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Pass(_Options):
    """A pass over a whole graph. Its annotated fields are its options, and its docstring its description."""

    name: ClassVar[str]
    """By default the class's name in kebab case."""
    level: ClassVar[Level] = "operator"
    aliases: ClassVar[tuple[str, ...]] = ()
    """The original's name, where it differs by more than case, hyphens and a final ``Pass``."""
    faults: ClassVar[tuple[str, ...]] = ()
    """What the original gets wrong, a sentence each. The pass does the same unless `corrected` is set."""
    departures: ClassVar[tuple[str, ...]] = ()
    """Where the pass deliberately differs from the original, a sentence each."""
    only_shapes: ClassVar[bool] = False
    """Whether it only sets or infers shapes. The checks then hold those against the real ones."""
    approximates: ClassVar[float] = 0.0
    """The relative error that a step may make on purpose, which the checks then allow."""

    enabled: bool = True
    corrected: bool = False
    in_kernels: bool = field(default=False, repr=False)
    """No option: it is set for a kernel pass that stands inside ``kernels(...)``."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    @classmethod
    def description(cls) -> str:
        own = vars(cls).get("__doc__") or ""
        # A dataclass without a docstring gets its signature as one.
        return "" if own.startswith(f"{cls.__name__}(") else inspect.cleandoc(own)

    @classmethod
    def is_complete(cls) -> bool:
        """False for a base class that rewrites nothing itself."""
        return cls.run is not Pass.run

    def run(self, edit: Rewriter) -> None:
        """Edit the graph, closing each rewrite with `edit.step`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method run(self, edit)")


class NodePass(Pass):
    """A pass that looks at one node at a time. Several can share a walk."""

    ops: ClassVar[Collection[str]] = ()
    """The op types that it looks at; all if empty."""

    at: str | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # As text, "Relu6" would contain the op Relu.
        if isinstance(cls.ops, str):
            cls.ops = (cls.ops,)

    @classmethod
    def is_complete(cls) -> bool:
        return cls.rewrite is not NodePass.rewrite

    def wanted_ops(self) -> Collection[str]:
        return self.ops

    def looks_at(self, node: Node) -> bool:
        return (not (ops := self.wanted_ops()) or node.op in ops) and self.at in (None, node.name)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        """Rewrite the node, or say why not. Edits made before declining are undone."""
        raise NotImplementedError(f"{type(self).__name__} needs a method rewrite(self, node, edit)")

    def after_walk(self, edit: Rewriter, rewritten: list[Node]) -> None:
        """Tidy up, closing each further rewrite with `edit.step`."""
