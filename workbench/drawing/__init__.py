"""From graphs to what Cytoscape draws: plain functions."""
