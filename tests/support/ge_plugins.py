"""Runs passes that are written for the ge package, from a few lines of their text."""

import textwrap

import passes

PRELUDE = """\
import ge
from ge.passes import *
from ge.es import GraphBuilder, TensorHolder
from ge.es.graph_builder import attr_scope, control_dependency_scope
from ge.es.all import *
from ge.graph import *
from pytest import raises
"""


def load(folder, text):
    path = folder / "their_pass.py"
    path.write_text(PRELUDE + textwrap.dedent(text), encoding="utf-8")
    return passes.load_plugins(path)


def pass_text(base, body, stage="BEFORE_INFER_SHAPE", ops=None):
    register = f"register_decompose_pass(op_types={ops}, " if ops else "register_fusion_pass("
    head = f"@{register}name='Mine', stage=PassStage.{stage})\nclass Mine({base}):\n"
    return head + textwrap.indent(textwrap.dedent(body), "    ")


def run(folder, graph, base, body, options="", **registration):
    known = load(folder, pass_text(base, body, **registration))
    return passes.run(graph, f"Mine{{{options}}}", known=known, check=True)


def ops_of(result):
    assert result.error is None, result.error.traceback or result.error
    return [node.op for node in result.graph.nodes if node.op not in ("Data", "NetOutput")]


def verdicts(result):
    assert result.error is None, result.error.traceback or result.error
    return [each.status for each in result.checks.values()]


def messages(result):
    return [each.message for each in result.findings]


def reasons(result):
    assert not verdicts(result)
    return [each.why.reason for each in result.stages[0].refusals]
