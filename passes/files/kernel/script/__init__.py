"""Kernel scripts: ``py_code_*.py``, and those that people write with ``pyautofuse``.

A script is read from its syntax tree, and nothing in it is run.
"""

from passes.files.kernel.script.reader import MARK, read_script

__all__ = ["MARK", "read_script"]
