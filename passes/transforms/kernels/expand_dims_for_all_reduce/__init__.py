"""The pass expand-dims-for-all-reduce: the rule, and apart from it the reports of its faults."""
