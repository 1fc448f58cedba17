"""Scripts rely on these names and flags. One may be added here, but none may be changed or taken away."""

import importlib
import re
from pathlib import Path

import click
import pytest

import passes.cli
import workbench.cli

MANUAL = (Path(__file__).parents[1] / "docs" / "library.md").read_text(encoding="utf-8")

NAMES = {
    "passes": """
        Applied Axis Cancelled Constant Declined Dump Error Expr Failure Finding Graph KernelBuilder Node
        NodeChange NodePass OperatorBuilder Option Outcome Pass PassFailed PassSource Phase Pipeline
        PluginError Plugins Port Preset Refusal Registry Rewriter Run Stage Step Story Tensor View
        cancellable did_you_mean diff evaluate expression_text for_sharing from_bytes load load_inputs
        load_plugins option options_of parse_expression parse_pipeline provably_equal registry run run_stage
        save save_inputs source_of storage_shape stories substitute_symbols to_bytes
        Op Operand op_signature PassUtils Ops PatternPart PatternPass Term Value onnx_pass
    """,
    "passes.analysis": """
        Addressing Advice Change Checker Conversion Counterexample Diff Difference Event Parting
        KernelStep kernel_step
        InferredShapes InferredTensor SourceLine file_op scoped_name source_lines
        StepCheck Summary Verdict check_input check_step conversions dynamic_sources history is_bookkeeping
        node_differences op_counts passes_at search shrink what_would_help where_runs_part
        TensorComparison TensorPair ValueComparison pair_tensors Excerpt cut_out
    """,
    "passes.formats": """
        NAMES Layout Storage TensorAxis UnknownElementOrder explain_storage origin_axes pack parse_name
        size_in_bytes stored_axes stored_tensor unpack
    """,
    "passes.examples": "catalogue find",
}
ENGINE_FLAGS = {
    "list": "--plugin --json",
    "show": "--nodes --json",
    "run": "-p --pipeline -o --output --check --inputs --rtol --atol --save-inputs --why --plugin "
    "-a --all --json",
    "why": "--plugin --json",
    "shrink": "-p --pipeline -o --output --test --plugin --json",
    "diff": "--bookkeeping --values --inputs --rtol --atol -a --all --json",
    "convert": "--json",
    "storage-shape": "--reshape-type --groups --c0 --input-size --hidden-size --state-size --json",
}
WORKBENCH_FLAGS = {
    "serve": "-p --pipeline --port --host --plugin --no-browser --address",
    "export": "-p --pipeline -o --output --at --select --theme --plugin --example --lesson --address",
}


def section(heading):
    return MANUAL.split(f" {heading}\n")[1].split("\n#")[0]


def flags_of(command):
    return {flag for each in command.params if isinstance(each, click.Option) for flag in each.opts}


@pytest.mark.parametrize("package", NAMES)
def test_a_package_exports_the_promised_names(package):
    module = importlib.import_module(package)
    assert sorted(module.__all__) == sorted(NAMES[package].split())
    assert all(hasattr(module, each) for each in module.__all__)


@pytest.mark.parametrize("package", NAMES)
def test_the_manual_lists_exactly_those_names(package):
    first_cells = re.findall(r"^\|([^|]*)", section(f"`{package}`"), re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)", "".join(first_cells))) == sorted(NAMES[package].split())


@pytest.mark.parametrize(
    ("main", "promised"), [(passes.cli.main, ENGINE_FLAGS), (workbench.cli.main, WORKBENCH_FLAGS)]
)
def test_commands_take_the_promised_flags(main, promised):
    taken = {name: flags_of(command) for name, command in main.commands.items()}
    assert taken == {name: set(flags.split()) for name, flags in promised.items()}


@pytest.mark.parametrize("command", ENGINE_FLAGS)
def test_the_manual_has_each_command_with_its_flags(command):
    words = set(re.findall(r"[\w-]+", section("The command")))
    assert {command, *ENGINE_FLAGS[command].split()} <= words
