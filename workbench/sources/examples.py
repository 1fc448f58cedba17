"""The built-in examples: ``example`` holds the name of one."""

from passes import examples
from workbench.sources.lookup import Lookup
from workbench.state.address import Address
from workbench.state.source import Source


def first() -> Address:
    return Address({"example": examples.catalogue()[0].name})


def find(address: Address, _: Lookup) -> Source:
    example = examples.find(address.get("example"))
    return Source(
        ("example", example.name),
        example.title,
        example.build,
        example.pipeline,
        example.description,
        example.opens_at,
        flags=("--example", address.get("example")),
    )
