import os
import sys

import pytest

import passes
from passes import PluginError, Plugins, plugins
from tests.support.toy_passes import chain

PLUGIN = '''\
from __future__ import annotations

import passes


class Rename(passes.NodePass):
    """Renames a Neg."""

    ops = ("Neg",)
    times: int = 1

    def rewrite(self, node, edit):
        edit.update(node, name="one" * self.times)
        return passes.Applied("Rename")
'''
CRASHING = PLUGIN.replace('"one" * self.times', 'node.attrs["first"]')


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my pass.py"
    path.write_text(PLUGIN)
    return path


def renamed(known, text="rename"):
    return passes.run(chain("Neg"), text, known=known).graph.node(1).name


def test_a_file_adds_its_passes_to_one_registry_only(file):
    known = passes.load_plugins([file])
    assert renamed(known, "rename{times=2}") == "oneone"
    assert set(known.passes) > set(passes.registry().passes)
    with pytest.raises(passes.Error, match="There is no pass 'rename'"):
        renamed(None)


def test_a_plugin_takes_the_place_of_a_built_in_pass(file):
    file.write_text(PLUGIN.replace("Rename(", "InferShape("))
    assert renamed(passes.load_plugins(str(file)), "infer-shape") == "one"


def test_files_of_one_name_are_kept_apart_and_the_later_wins(file, tmp_path):
    (tmp_path / "other").mkdir()
    other = tmp_path / "other" / file.name
    other.write_text(PLUGIN.replace("one", "two"))
    assert [renamed(passes.load_plugins(each)) for each in ([file, other], [other, file])] == ["two", "one"]


def test_a_save_is_noticed_although_size_and_time_are_the_same(file, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    watched, status = Plugins([file]), file.stat()
    first = watched.current()
    file.write_text(PLUGIN.replace("one", "two"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    second = watched.current()
    assert (renamed(first.registry), renamed(second.registry)) == ("one", "two")
    assert first.version != second.version
    assert list(file.parent.iterdir()) == [file]


def test_saving_the_same_content_changes_nothing(file):
    watched = Plugins([file])
    first = watched.current()
    file.write_text(PLUGIN)
    assert watched.current() is first
    assert Plugins([file]).current().version == first.version


@pytest.mark.parametrize("mishap", [lambda file: file.write_text("def ("), lambda file: file.unlink()])
def test_the_last_good_version_stays_until_the_file_is_mended(file, mishap):
    watched = Plugins([file])
    good = watched.current()
    mishap(file)
    broken = watched.current()
    assert (renamed(broken.registry), broken.version, len(broken.errors)) == ("one", good.version, 1)
    assert watched.current() is broken
    file.write_text(PLUGIN.replace("one", "two"))
    assert (renamed(watched.current().registry), watched.current().errors) == ("two", ())


def test_one_broken_file_does_not_stop_the_others(file):
    state = Plugins([file.with_name("absent.py"), file]).current()
    assert (renamed(state.registry), len(state.errors)) == ("one", 1)


@pytest.mark.parametrize(
    ("content", "message", "quoted"),
    [
        ("x = 1\ndef f(:\n", ", line 2: SyntaxError: invalid syntax", "def f(:"),
        ("def f():\n    1 / 0\nf()", ", line 2: ZeroDivisionError: division by zero", "1 / 0"),
        ("import no_such_module", ", line 1: ModuleNotFoundError: No module named", "import no_such_module"),
        ("raise SystemExit(3)", ", line 1: SystemExit: 3", "raise SystemExit(3)"),
        ("\n\n'\udcff'", ": UnicodeDecodeError", "decode"),
        ("", ": It defines no pass", None),
        (PLUGIN.replace("def rewrite", "def rewirte"), ": It defines no pass", None),
        (PLUGIN.replace("times: int", "times: dict"), ": The option times of rename must be a bool", None),
        (PLUGIN + '    level = "kernal"', ": The level of rename must be 'operator' or 'kernel'", None),
        (PLUGIN + '    name = "my pass"', ": The name 'my pass' may hold only", None),
    ],
    ids=range(10),
)
def test_a_load_error_gives_the_place_and_the_cause(file, content, message, quoted):
    file.write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(PluginError) as caught:
        passes.load_plugins([file])
    assert str(caught.value).startswith(f"{file}{message}")
    assert quoted in caught.value.traceback if quoted else caught.value.traceback == ""
    assert "importlib" not in caught.value.traceback


def test_a_missing_file_gets_a_suggestion(file):
    with pytest.raises(PluginError, match=r"There is no such file\. Did you mean 'my pass\.py'"):
        passes.load_plugins([file.with_name("mypass.py")])


@pytest.mark.parametrize(
    "encode", [lambda text: text.encode("utf-8-sig"), lambda text: text.replace("\n", "\r\n").encode()]
)
def test_a_bom_and_crlf_are_read(file, encode):
    file.write_bytes(encode(PLUGIN))
    known = passes.load_plugins([file])
    assert (renamed(known), passes.source_of(known.find("rename", "operator")).text) == ("one", PLUGIN)


def test_a_traceback_quotes_the_code_that_ran(file):
    watched = Plugins([file])

    def traceback_after_saving(content):
        file.write_text(content)
        return passes.run(chain("Neg"), "rename", known=watched.current().registry).error.traceback

    assert traceback_after_saving(CRASHING).splitlines()[1:3] == [
        f'  File "{file}", line 13, in rewrite',
        '    edit.update(node, name=node.attrs["first"])',
    ]
    assert 'node.attrs["other"]' in traceback_after_saving(CRASHING.replace("first", "other"))
    assert 'node.attrs["other"]' in traceback_after_saving("\n" * 12 + "def (")


def test_the_source_is_the_text_that_was_loaded(file):
    known = passes.load_plugins([file])
    file.write_text("# Moved down.\n" + PLUGIN)
    passes.load_plugins([file])
    kind, (step,) = known.find("rename", "operator"), passes.run(chain("Neg"), "rename", known=known).steps
    assert passes.source_of(kind) == passes.PassSource(str(file), PLUGIN, 6)
    assert passes.source_of(kind, step.source) == passes.PassSource(str(file), PLUGIN, 14)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a distribution on the path, with a module and an entry point for each keyword."""

    def install(target="", **modules):
        record = tmp_path / "demo-1.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Name: demo\nVersion: 1\n")
        entries = "".join(f"{name} = {name}{target}\n" for name in modules)
        (record / "entry_points.txt").write_text(f"[pass_workbench.passes]\n{entries}")
        for name, content in modules.items():
            (tmp_path / f"{name}.py").write_text(content)
            monkeypatch.delitem(sys.modules, name, raising=False)
        monkeypatch.syspath_prepend(tmp_path)
        plugins.packages.installed.cache_clear()

    yield install
    plugins.packages.installed.cache_clear()


@pytest.mark.parametrize("target", ["", ":Rename"])
def test_an_entry_point_names_a_module_or_a_class(install, target):
    install(target, demo_plugin=PLUGIN)
    assert renamed(None) == renamed(Plugins().current().registry) == "one"


def test_a_broken_entry_point_is_reported_and_the_rest_work(install):
    install(broken_plugin="1 / 0", demo_plugin=PLUGIN)
    with pytest.warns(RuntimeWarning, match="The installed plugin broken_plugin .*: ZeroDivisionError"):
        assert renamed(None) == "one"
    (error,) = Plugins().current().errors
    assert "1 / 0" in error.traceback
