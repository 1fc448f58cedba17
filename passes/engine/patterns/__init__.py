"""Passes that are a pattern, a condition and a replacement."""

from passes.engine.patterns.pattern_pass import PatternPass
from passes.engine.patterns.terms import Ops, Term
from passes.engine.patterns.values import Value

__all__ = ["Ops", "PatternPass", "Term", "Value"]
