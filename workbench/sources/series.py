"""Three or more files as a timeline: ``series`` holds the address of each, one to a line."""

from collections.abc import Iterable
from functools import partial

from passes import Error, Graph
from passes._support.wording import count
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import FILE_KEYS, OpenedPath
from workbench.state.address import Address, Position
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.state.source import LazyStage, Source
from workbench.state.stage import TimelineStage
from workbench.wording import distinctive, told_apart


def series(files: Iterable[Address]) -> Address:
    return Address({"series": "\n".join(each.nested for each in files)})


def files_of(address: Address, lookup: Lookup) -> list[OpenedPath]:
    sources = [Address.parse(line).source for line in address.get("series").splitlines()]
    named = [each for each in sources if each and each[0] in FILE_KEYS]
    if len(named) < max(len(sources), 2):
        raise Error("A timeline needs two or more files, and nothing but files.")
    return [OpenedPath.named(*each, lookup) for each in named]


def find(address: Address, lookup: Lookup) -> Source:
    first, *later = files = files_of(address, lookup)
    labels = told_apart([(each.title, each.origin) for each in files])
    bookkeeping = counts_bookkeeping(address)

    def load(file: OpenedPath) -> Graph:
        return lookup.resolve(file.address.changed(p="", at=Position())).pair.after

    def compute(file: OpenedPath, label: str, before: Graph) -> TimelineStage:
        report(f"Comparing with {file.title}")
        return read_stage(label, file.title, before, partial(load, file), bookkeeping=bookkeeping)

    return Source(
        first.key,
        " → … → ".join(distinctive(first.title, later[-1].title)),
        partial(load, first),
        description=f"The first of {count(len(files), 'file')}.",
        advice="The → key goes to the next that differs.",
        recorded=tuple(
            LazyStage(
                (each.key, label, bookkeeping), label, partial(compute, each, label), own_address=each.address
            )
            for each, label in list(zip(later, labels[1:], strict=True))[: address.number("until")]
        ),
        input_label=labels[0],
        own_address=first.address,
    )
