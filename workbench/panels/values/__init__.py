"""The parts of the Values tab."""
