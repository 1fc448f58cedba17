"""``passes run``."""

import click

from passes import api
from passes._support.console import FAILED, complain, say
from passes.cli import run_report
from passes.cli.console import (
    all_option,
    atol_option,
    inputs_option,
    json_option,
    plugin_option,
    prints_to_stderr,
    rtol_option,
    say_json,
)
from passes.cli.why import explain_stage
from passes.engine import Failure, Run
from passes.evaluation.archives import load_inputs, save_inputs
from passes.files import load, save
from passes.plugins import load_plugins
from passes.transforms import built_in


@click.command()
@click.argument("file")
@click.option("-p", "--pipeline", required=True, help="Passes joined by commas, as in a,b{option=1}.")
@click.option("-o", "--output", metavar="OUT", help="Write the last good graph here (.json, .txt or .onnx).")
@click.option("--check", is_flag=True, help="Check each step: its invariants, and values before and after.")
@inputs_option
@rtol_option
@atol_option
@click.option(
    "--save-inputs", "kept", metavar="FILE.npz", help="Write the inputs on which values differ here."
)
@click.option("--why", "with_why", is_flag=True, help="Tell why each pass declined the nodes that it did.")
@plugin_option
@all_option
@json_option
def run(
    file: str,
    pipeline: str,
    output: str | None,
    check: bool,
    inputs: str | None,
    rtol: float | None,
    atol: float | None,
    kept: str | None,
    with_why: bool,
    plugins: tuple[str, ...],
    everything: bool,
    as_json: bool,
) -> None:
    """Run passes on a graph, and print each rewrite."""
    if kept is not None and not check:
        raise click.UsageError("--save-inputs needs --check.")
    graph, arrays = load(file), None if inputs is None else load_inputs(inputs)
    with prints_to_stderr():
        known = load_plugins(plugins)
        result = api.run(graph, pipeline, check=check, known=known, inputs=arrays, rtol=rtol, atol=atol)
        reached = zip(result.stages, result.pipeline.groups, strict=False)
        explanations = [explain_stage(stage, group, known) for stage, group in reached if with_why]
    if output is not None:
        save(result.graph, output)
    if as_json:
        say_json(
            run_report.document(result) | {"output": output} | ({"why": explanations} if with_why else {})
        )
    else:
        say(run_report.lines(result, explanations, everything))
        if output is not None and not result.error:
            say([f"Wrote {output}."])
    if kept is not None:
        complain(_save_failing_inputs(result, kept))
    if result.error:
        complain(*_failure_lines(result, result.error, output))
    if result.error or any(finding.severity == "error" for finding in result.check_findings):
        click.get_current_context().exit(FAILED)


def _save_failing_inputs(result: Run, path: str) -> str:
    for number, step in enumerate(result.steps, 1):
        if (inputs := result.checks[step].failing_inputs) is not None:
            save_inputs(inputs, path)
            return f"Wrote the inputs on which step {number} differs to {path}."
    return f"No step of an operator graph differs, so {path} was not written."


def _failure_lines(result: Run, failure: Failure, output: str | None) -> list[str]:
    """Only the author of a plugin has a use for the traceback."""
    group = result.pipeline.groups[len(result.stages) - 1]
    is_plugin = any(type(each) not in built_in().passes for each in group)
    lines = [*(failure.traceback.splitlines() if is_plugin else ()), f"Error: {failure}"]
    if output is not None:
        lines.append(f"Wrote the last good graph, from before {result.stages[-1].name}, to {output}.")
    return lines
