"""The Dash app: a page that steps through what the engine in `passes` does to a graph."""
