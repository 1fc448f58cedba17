"""Cancel stops each kind of long work, and the fallback does not start it again."""

import pytest

import passes
from tests.support.client import graph_file
from tests.support.visiting import arrive
from workbench.export import kinds
from workbench.resolver import Resolver
from workbench.runtime.jobs import Job, running
from workbench.state.address import Address


class CancelledAt(Job):
    """Cancel is pressed once, as soon as the page shows these words."""

    def __init__(self, words):
        super().__init__()
        self.words, self.was_pressed = words, False

    def report(self, doing):
        super().report(doing)
        if doing.startswith(self.words) and not self.was_pressed:
            self.cancelled = self.was_pressed = True


@pytest.fixture
def paths(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.json").write_bytes(graph_file(*(f"{name}{n}" for n in range(400))))
    return sorted(tmp_path.glob("*.json"))


@pytest.mark.parametrize("words", ["Reading a.json", "Laying out"])
def test_opening_the_file_given_at_start(paths, words):
    job = CancelledAt(words)
    arrival = arrive(Resolver(paths[:1]), "", job=job)
    assert (arrival.error, arrival.state.address.source[0]) == ("Cancelled.", "example")


def test_a_pass_in_a_pasted_address_leaves_its_input_open(paths):
    job = CancelledAt("Running infer-shape")
    arrival = arrive(Resolver(paths[:1]), "p=infer-shape&at=result", job=job)
    assert arrival.error == "Cancelled."
    assert arrival.state.address.query == {"open": "a.json", "p": "infer-shape", "at": "input"}


def test_a_diff_leaves_the_first_graph_open(paths):
    job = CancelledAt("Matching")
    arrival = arrive(Resolver(paths), "", job=job)
    assert arrival.error == "Cancelled."
    assert arrival.state.pair.after.named("a0")


def test_an_export():
    resolver, job = Resolver(), CancelledAt("Exporting slide 2 of")
    order = kinds.ExportRequest(resolver, resolver.resolve(Address({"example": "flatten"})))
    with running(job), pytest.raises(passes.Cancelled):
        kinds.export("run.html", order)
    assert job.doing.startswith("Exporting slide 2 of")
