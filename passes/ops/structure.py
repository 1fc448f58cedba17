"""The ops that give an operator graph its structure."""

GRAPH_INPUTS = frozenset({"Data", "RefData", "AippData", "AnnData"})
CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
LOOPS = frozenset({"While", "StatelessWhile", "_While"})
