"""Passes over kernel graphs, one to a file."""
