"""The pass same-transdata-breadth-fusion, and its search through Casts."""
