import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from docs.scripts import write_signatures_page
from docs.scripts.write_passes_page import PAGE, page
from passes.cli import main
from passes.transforms import built_in

CODE_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.py)\n")


def test_the_page_of_passes_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(built_in()), (
        "Run: python -m docs.scripts.write_passes_page"
    )


@pytest.mark.parametrize("name", ["writing-a-pass.md", "patterns.md", "ge-passes.md", "library.md"])
def test_the_code_on_a_page_does_what_the_page_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    blocks = CODE_BLOCK.findall(PAGE.with_name(name).read_text(encoding="utf-8"))
    assert {"pycon", "console"} <= {language for language, _ in blocks}
    for language, code in blocks:
        if language == "python":
            Path(FILE_NAME.match(code).group(1)).write_text(code, encoding="utf-8")
        elif language == "pycon":
            namespace = run_session(code, namespace)
        elif language == "console":
            run_commands(code)


def run_session(code, namespace):
    session, report = doctest.DocTestParser().get_doctest(code, namespace, "page", None, 0), []
    doctest.DocTestRunner(verbose=False).run(session, out=report.append, clear_globs=False)
    assert not report, "".join(report)
    return session.globs


def run_commands(code):
    for entry in code.split("$ passes ")[1:]:
        arguments, _, expected = entry.partition("\n")
        output = CliRunner().invoke(main, shlex.split(arguments)).output
        assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output


def test_the_page_of_signatures_is_current():
    assert write_signatures_page.PAGE.read_text(encoding="utf-8") == write_signatures_page.page(), (
        "Run: python -m docs.scripts.write_signatures_page"
    )
