"""Running a graph before and after a step, on the same seeded inputs."""

from collections.abc import Mapping

from passes.analysis.checks.values import kernels, operators
from passes.engine import StepCheck
from passes.ir import Graph, NodeChange, NodeId


def compare(before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange]) -> StepCheck:
    compare_level = kernels.compare if before.level == "kernel" else operators.compare
    return compare_level(before, after, changes)
