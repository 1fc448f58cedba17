"""ExpandDimsForAllReducePass: the rule, the two ways to number the axes, and the original's faults."""
