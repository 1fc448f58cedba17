"""The pass same-transdata-breadth-fusion, its search through Casts, and its new ports on subgraphs."""
