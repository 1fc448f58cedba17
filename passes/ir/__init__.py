"""The graph model of both levels, and the editor that makes and records every change."""

from passes.ir.attributes import NO_ATTRS, Array, Constant, DTypeCode, Tagged
from passes.ir.editor import Editor
from passes.ir.expressions import Expr, Guard
from passes.ir.graph import Graph, Header, Level
from passes.ir.history import Mark, NodeChange
from passes.ir.node import ROOT, Input, Node, NodeId, NodeRef, Port, Use
from passes.ir.tensors import NO_FORMAT, UNKNOWN_DIM, UNKNOWN_RANK, Axis, Shape, Tensor, View, is_known

__all__ = [
    "NO_ATTRS", "NO_FORMAT", "ROOT", "UNKNOWN_DIM", "UNKNOWN_RANK", "Array", "Axis", "Constant", "DTypeCode",
    "Editor", "Expr", "Graph", "Guard", "Header", "Input", "Level", "Mark", "Node", "NodeChange", "NodeId",
    "NodeRef", "Port", "Shape", "Tagged", "Tensor", "Use", "View", "is_known",
]  # fmt: skip
