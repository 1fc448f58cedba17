"""Passes, pipelines, and the record of a run."""

from passes.engine.base import NodePass, Pass
from passes.engine.options import Option, named_node, option, options_of, options_text
from passes.engine.outcomes import (
    Applied,
    Declined,
    Failure,
    Finding,
    Outcome,
    PassFailed,
    PatternPart,
    Refusal,
    Severity,
)
from passes.engine.patterns import Ops, PatternPass, Term, Value
from passes.engine.pipeline import Group, Pipeline, parse_pipeline
from passes.engine.registry import Preset, Registry, passes_in
from passes.engine.rewriter import Progress, Rewriter
from passes.engine.running import Run, run_pipeline, run_stage
from passes.engine.source import PassSource, source_of
from passes.engine.steps import Phase, Stage, Step
from passes.engine.verdicts import Counterexample, StepCheck

__all__ = [
    "Applied",
    "Counterexample",
    "Declined",
    "Failure",
    "Finding",
    "Group",
    "NodePass",
    "Ops",
    "Option",
    "Outcome",
    "Pass",
    "PassFailed",
    "PassSource",
    "PatternPart",
    "PatternPass",
    "Phase",
    "Pipeline",
    "Preset",
    "Progress",
    "Refusal",
    "Registry",
    "Rewriter",
    "Run",
    "Severity",
    "Stage",
    "Step",
    "StepCheck",
    "Term",
    "Value",
    "named_node",
    "option",
    "options_of",
    "options_text",
    "parse_pipeline",
    "passes_in",
    "run_pipeline",
    "run_stage",
    "source_of",
]
