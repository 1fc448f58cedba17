"""The kinds of source, by the key that names one in an address. `SOURCE_KEYS` lists the same keys."""

from collections.abc import Callable, Mapping

from passes import examples
from workbench.sources import comparisons, files, kernels, pipelines
from workbench.sources import workspaces as documents
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.state.address import Address
from workbench.state.source import Source


def _example(address: Address, _: Lookup) -> Source:
    example = examples.find(address.get("example"))
    return Source(
        ("example", example.name),
        example.title,
        example.build,
        example.pipeline,
        example.description,
        example.opens_at,
    )


KINDS: Mapping[str, Callable[[Address, Lookup], Source]] = {
    "example": _example,
    "open": files.find,
    "upload": files.find,
    "compare": comparisons.find,
    "inside": kernels.find,
    "lesson": documents.shipped_lesson,
    "pipelines": pipelines.find,
}


def start(lookup: Lookup) -> Address:
    """What opens when the address names no source. Two files open as a comparison."""
    names = [lookup.paths.name_of(path) for path in lookup.paths.given]
    if not names:
        return Address({"example": examples.catalogue()[0].name})
    if len(names) == 2 and not any(OpenedPath.named("open", name, lookup).stories for name in names):
        return comparisons.comparing(*(Address({"open": name}) for name in names))
    return Address({"open": names[0]})
