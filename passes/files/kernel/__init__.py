"""Kernel graphs. Every form is first brought into that of one AscGraphDef message."""
