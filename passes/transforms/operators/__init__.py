"""Passes over operator graphs, one to a file."""
