"""Small helpers that every layer, and the page, may import. None of them is public."""
