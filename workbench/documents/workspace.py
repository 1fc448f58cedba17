"""The workspace file: graphs, a pipeline and the page's state, as JSON. It names passes but holds no code."""

import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, TypeVar

import passes
from passes import Graph, did_you_mean
from passes._support import json_text
from passes._support.errors import within
from workbench.documents import files as documents
from workbench.documents.saved_state import SavedState, Selection

VERSIONS = (1, 2)
"""Version 2 adds the key ``kernel``. A workspace without it is written as version 1."""
_KEYS = ("workspace", "title", "pipeline", "view", "selection", "graphs")
_VIEW_KEYS = _KEYS[2:5]
_KIND_NAMES = {str: "text", int: "a whole number", dict: "an object", list: "a list"}
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class StoredGraph:
    """One graph. Each after the first is compared with the one before it."""

    label: str
    load: Callable[[], Graph]


@dataclass(frozen=True)
class KernelView:
    """Where the user was inside the kernel of the selected node."""

    pipeline: str
    state: SavedState


@dataclass(frozen=True)
class Workspace:
    title: str
    pipeline: str
    state: SavedState
    graphs: tuple[StoredGraph, ...]
    kernel: KernelView | None = None


def write(workspace: Workspace) -> bytes:
    kernel = workspace.kernel
    head = {
        "workspace": 2 if kernel else 1,
        "title": workspace.title,
        **_view_json(workspace),
        **({"kernel": _view_json(kernel)} if kernel else {}),
    }
    lines = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
    graphs, total = [], 0
    for stored in workspace.graphs:
        graphs.append(_graph_json(stored, total))
        _require_room(total := total + len(graphs[-1]))
    return b'{\n%s "graphs": [\n%s\n ]\n}\n' % (lines.encode(), b",\n".join(graphs))


def _view_json(saved: Workspace | KernelView) -> dict[str, Any]:
    selection = {"selection": asdict(saved.state.selection)} if saved.state.selection else {}
    return {"pipeline": saved.pipeline, "view": saved.state.keys, **selection}


def _require_room(size: int) -> None:
    if size > documents.MAX_BYTES:
        raise passes.Error(
            f"A workspace holds up to {documents.MAX_BYTES // 2**20} MB, and this has more. "
            "Export the HTML page, or pass on the model with the command line."
        )


def _graph_json(stored: StoredGraph, bytes_so_far: int) -> bytes:
    """The graph is set in as its writer laid it out, with a node to a line."""
    try:
        graph = stored.load()
    except passes.Error as error:
        content = f'"problem": {json.dumps(str(error))}'
    else:
        _require_room(bytes_so_far + graph.constant_bytes * 4 // 3)  # in base64
        content = f'"graph": {passes.to_bytes(graph, "graph.json").decode().rstrip()}'
    return textwrap.indent(f'{{"label": {json.dumps(stored.label)}, {content}}}', "  ").encode()


def read(text: str, name: str) -> Workspace:
    """`name` is for messages. The graphs are read when they are first wanted."""
    with within(name):
        # The limit holds for each graph by itself, when that is read.
        document = json_text.parse(text, limit_nesting=False)
        if (version := json_text.as_whole_number(document.get("workspace"))) not in VERSIONS:
            raise passes.Error(
                f'This workbench reads workspaces of version 1 or 2, but "workspace" is {version!r:.40}.'
            )
        _check_keys(document, _KEYS if version == 1 else (*_KEYS, "kernel"))
        kernel = _field(document, "kernel", dict, {})
        _check_keys(kernel, _VIEW_KEYS)
        graphs = _field(document, "graphs", list, [])
        if not graphs or not all(isinstance(each, dict) for each in graphs):
            raise passes.Error('"graphs" must list one object or more.')
        return Workspace(
            _field(document, "title", str, "") or name,
            *_view(document),
            tuple(_stored_graph(each, f"{name}, graph {number}") for number, each in enumerate(graphs, 1)),
            KernelView(*_view(kernel)) if kernel else None,
        )


def _view(fields: Mapping[str, Any]) -> tuple[str, SavedState]:
    """The pipeline, and the state."""
    view = _field(fields, "view", dict, {})
    keys = {"at": "input"} | {key: _field(view, key, str, "") for key in view}
    return _field(fields, "pipeline", str, ""), SavedState(
        keys, _selection(_field(fields, "selection", dict, {}))
    )


def _check_keys(fields: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key in fields:
        if key not in known:
            raise passes.Error(f"A workspace has no key {key!r}.{did_you_mean(key, known)}")


def _field(fields: Mapping[str, Any], key: str, kind: type[_Value], default: _Value) -> _Value:
    value = default if fields.get(key) is None else fields[key]
    value = json_text.as_whole_number(value) if kind is int else value
    if not isinstance(value, kind):
        raise passes.Error(f'"{key}" must be {_KIND_NAMES[kind]}.')
    return value


def _selection(fields: Mapping[str, Any]) -> Selection | None:
    _check_keys(fields, ("name", "scope", "namesake"))
    name, scope = (_field(fields, key, str, "") for key in ("name", "scope"))
    return Selection(name, scope, _field(fields, "namesake", int, 0)) if fields else None


def _stored_graph(fields: Mapping[str, Any], place: str) -> StoredGraph:
    _check_keys(fields, ("label", "graph", "problem"))
    if problem := _field(fields, "problem", str, ""):
        return StoredGraph(_field(fields, "label", str, ""), partial(refuse, problem))
    graph = _field(fields, "graph", dict, {})
    return StoredGraph(
        _field(fields, "label", str, ""), lambda: passes.from_bytes(json.dumps(graph).encode(), place)
    )


def refuse(problem: str) -> Graph:
    """Loads a graph that could not be read when the workspace was made."""
    raise passes.Error(problem)
