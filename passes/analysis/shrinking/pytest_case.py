"""The text of a pytest case that fails until the fault is mended."""

import json
import re

from passes.engine import Pipeline, source_of
from passes.files import graph_json
from passes.ir import Graph
from passes.plugins import registry

_TEMPLATE = """\
import passes

PIPELINE = {pipeline!a}
PLUGINS = {plugins!a}
GRAPH = r'''
{graph}
'''


def test_{name}():
    # It failed with {message!a}
    graph = passes.from_bytes(GRAPH.encode(), "shrunk.json")
    run = passes.run(graph, PIPELINE, check=True, known=passes.load_plugins(PLUGINS))
    assert run.error is None, run.error.traceback or str(run.error)
    assert [str(finding) for finding in run.check_findings if finding.severity == "error"] == []
"""


def write(graph: Graph, pipeline: Pipeline, pass_name: str, message: str) -> str:
    """Names come from files, so every one of them is escaped, and none can end the literal that holds it."""
    document = re.sub(r"[^\n -&(-~]", lambda match: _escaped(match.group()), graph_json.write(graph).strip())
    return _TEMPLATE.format(
        pipeline=str(pipeline),
        plugins=_plugin_files(pipeline),
        graph=document,
        name=re.sub(r"[^a-z0-9]+", "_", f"{pass_name or 'input'} is sound".lower()),
        message=message,
    )


def _escaped(character: str) -> str:
    """An apostrophe, or anything but printable ASCII, can stand only inside one of JSON's strings."""
    return json.dumps(character)[1:-1] if ord(character) > 0xFFFF else f"\\u{ord(character):04x}"


def _plugin_files(pipeline: Pipeline) -> list[str]:
    installed = registry().passes
    kinds = (type(each) for group in pipeline.groups for each in group)
    return list(
        dict.fromkeys(filter(None, (source_of(kind).file for kind in kinds if kind not in installed)))
    )
