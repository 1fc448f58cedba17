"""Plotly figures, as plain functions from data to a `Figure`."""
