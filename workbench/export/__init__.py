"""Files that carry a run to someone else: a page, a picture, a workspace, a graph or a command."""
