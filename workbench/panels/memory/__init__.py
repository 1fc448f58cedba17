"""The memory maps, their controls, and the format explorer."""
