"""The pass infer-shape: the rule, catch and update around it, and shapes across subgraphs."""
