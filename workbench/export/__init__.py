"""Files that carry a view to someone else: a page, a picture, a workspace, a graph or a command."""
