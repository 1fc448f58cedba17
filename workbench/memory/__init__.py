"""What a memory map shows: which tensors, which of their slots, and where on the map. No Dash here."""
