"""The parts of the page, one to a file: its components, and its thin callbacks."""
