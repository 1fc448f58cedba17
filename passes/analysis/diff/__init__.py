"""How two graphs differ: which nodes match, and what became of each."""
