"""What the page shows, worked out from its address: the source, its timeline and a pair of graphs."""
