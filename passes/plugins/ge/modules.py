"""The modules that a plugin gets when it imports ``ge``. No other code sees them."""

import builtins
import importlib.util
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from passes.engine import Pass
from passes.ops.signatures import SIGNATURES
from passes.plugins.ge import builder, declaring, enums, handles, matching, regions, tensors
from passes.plugins.ge.driving import as_pass
from passes.plugins.ge.op_functions import op_function

_OP_MODULES = ("ge.es.math", "ge.es.nn", "ge.es.all", "ge.es.custom")
_TYPES = (enums.DataType, enums.Format, enums.Placement)
_SCOPES = (builder.attr_scope, builder.control_dependency_scope)
_PATTERNS = (declaring.Pattern, declaring.NodeIo, declaring.create_pattern, declaring.pattern)
_MEMBERS: Mapping[str, Sequence[Any]] = {
    "ge": (),
    "ge.passes": (
        declaring.FusionBasePass, declaring.PatternFusionPass, declaring.DecomposePass, enums.PassStage,
        declaring.PassContext, *_PATTERNS, declaring.create_replacement, matching.MatchResult,
        declaring.PatternMatcherConfig, declaring.PatternMatcherConfigBuilder, regions.SubgraphInput,
        regions.SubgraphOutput, regions.SubgraphBoundary, regions.SubgraphRewriter, regions.infer_shape,
        regions.can_fuse, regions.FuseCheckResult, regions.report_fuse,
    ),
    "ge.passes.pattern": _PATTERNS,
    "ge.graph": (
        handles.Graph, handles.Node, tensors.Tensor, tensors.TensorDesc, tensors.Shape, *_TYPES,
        enums.DumpFormat,
    ),
    "ge.graph.graph": (handles.Graph, enums.DumpFormat),
    "ge.graph.node": (handles.Node,),
    "ge.graph.tensor": (tensors.Tensor,),
    "ge.graph.tensor_desc": (tensors.TensorDesc, tensors.Shape),
    "ge.graph.types": _TYPES,
    "ge.es": (builder.GraphBuilder, builder.TensorHolder),
    "ge.es.graph_builder": (builder.GraphBuilder, *_SCOPES),
    "ge.es.tensor_holder": (builder.TensorHolder,),
    **dict.fromkeys(_OP_MODULES, ()),
}  # fmt: skip


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if self.__name__ in _OP_MODULES and name == "__all__":
            return list(SIGNATURES)
        if self.__name__ in _OP_MODULES and name[0].isupper():
            return op_function(name)
        raise AttributeError(enums.lacks(f"{self.__name__}.{name}", dir(self)))


class StandIn:
    """The package for one load of one plugin, so that a file registers its passes anew each time."""

    def __init__(self) -> None:
        self._registered = own = declaring.Registrations()
        functions = (
            own.register_fusion_pass,
            own.register_decompose_pass,
            own.get_registered_passes,
            own.clear_registered_passes,
        )
        self._modules: dict[str, ModuleType] = {}
        for name, members in _MEMBERS.items():
            module = self._modules[name] = _Module(name)
            module.__path__ = []
            vars(module).update(
                {each.__name__: each for each in (*members, *(functions if name == "ge.passes" else ()))}
            )
            parent, _, child = name.rpartition(".")
            if parent:
                vars(self._modules[parent]).setdefault(child, module)

    def passes(self) -> list[type[Pass]]:
        return [as_pass(each) for each in self._registered.get_registered_passes()]

    def builtins(self) -> dict[str, Any]:
        """For the plugin's module: with them its import statements find the stand-in, whenever they run."""
        return {**vars(builtins), "__import__": self._import}

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level or name.partition(".")[0] != "ge":
            return builtins.__import__(name, globals, locals, fromlist, level)
        if name not in self._modules:
            raise ModuleNotFoundError(enums.lacks(f"module {name}", []), name=name)
        for each in fromlist or ():
            if each != "*" and not hasattr(self._modules[name], each):
                raise ImportError(enums.lacks(f"{name}.{each}", dir(self._modules[name])), name=name)
        return self._modules[name if fromlist else "ge"]

    @contextmanager
    def for_helpers(self) -> Iterator[None]:
        """While the plugin loads, the modules that it imports find ``ge`` too, unless there is a real one."""
        # A mere folder of that name counts as a package too, but has no origin.
        is_taken = "ge" in sys.modules or getattr(importlib.util.find_spec("ge"), "origin", None)
        lent = {} if is_taken else self._modules
        sys.modules.update(lent)
        try:
            yield
        finally:
            for name in lent:
                sys.modules.pop(name, None)
