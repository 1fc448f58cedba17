"""The pass assign-formats, and its choice of formats."""
