"""The formats of workspaces and lessons: from text to plain data, and back."""
