"""A stand-in for the original's Python package ``ge``, over the patterns and the editor.

Classes and functions have the original's names and behaviour. Plugins reach them through `modules`.
"""
