"""``passes storage-shape``."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from math import prod
from typing import Any

import click

from passes._support.console import say
from passes._support.errors import Error
from passes.cli.console import json_option, say_json, table
from passes.formats import explain_storage, stored_axes
from passes.formats.names import parse_name
from passes.ir import Shape, Tensor, dtypes, is_known
from passes.ir.expressions import list_text


# Unknown options are let through so that a shape may begin with -1.
@click.command("storage-shape", context_settings={"ignore_unknown_options": True})
@click.argument("origin_format")
@click.argument("shape")
@click.argument("format")
@click.argument("dtype", default="float16")
@click.option("--reshape-type", default="", help="The axes that a short shape stands for, such as NC.")
@click.option("--groups", default=1, help="The groups of a convolution filter.")
@click.option("--c0", type=int, help="The block size, if not the dtype's.")
@click.option("--input-size", default=1, help="Of an RNN weight.")
@click.option("--hidden-size", default=1, help="Of an RNN weight or bias.")
@click.option("--state-size", default=-1, help="Of an RNN weight.")
@json_option
def storage_shape(
    origin_format: str, shape: str, format: str, dtype: str, as_json: bool, **keywords: Any
) -> None:
    """Work out how a tensor is stored in a format.

    DTYPE defaults to float16. An unknown dim is -1, and a scalar's shape is [].

    \b
        passes storage-shape NCHW 8,17,5,5 NC1HWC0 float16
    """
    origin = _read_shape(shape)
    storage = explain_storage(origin_format, origin, format, dtype, **keywords)
    tensor = Tensor(
        dtypes.parse(dtype).name,
        storage.shape,
        parse_name(format),
        origin,
        parse_name(origin_format),
        keywords["groups"],
        keywords["c0"],
        keywords["reshape_type"],
    )
    document = {
        "origin_format": tensor.origin_format,
        "origin_shape": origin,
        "expanded": storage.expanded,
        "format": tensor.format,
        "shape": storage.shape,
        "dtype": tensor.dtype,
        "c0": storage.c0,
        "axes": [] if storage.quirk else [asdict(axis) for axis in stored_axes(tensor)],
        **_room(tensor, describes_it=storage.quirk is None),
        "warning": storage.quirk.message if storage.quirk else storage.caveat or None,
        "corrected": storage.corrected,
    }
    if as_json:
        say_json(document)
    else:
        say(_lines(document))


def _read_shape(text: str) -> Shape:
    try:
        return tuple(int(word) for word in re.split(r"[\s,x×]+", text.strip("[]() ")) if word)
    except ValueError:
        raise Error(f"A shape is whole numbers joined by commas, as in 8,17,5,5, not {text!r}.") from None


def _room(tensor: Tensor, describes_it: bool) -> dict[str, Any]:
    """The bytes, and the share of the slots that hold no element; None for what is not known."""
    if not (describes_it and is_known(tensor.shape) and is_known(tensor.model_shape)):
        return {"bytes": None, "waste": None}
    slots, elements = prod(tensor.shape), prod(tensor.model_shape)
    return {
        "bytes": dtypes.size_in_bytes(tensor.dtype, slots),
        "waste": (slots - elements) / slots if slots >= elements > 0 else None,
    }


def _lines(document: dict[str, Any]) -> Iterator[str]:
    rows = [("Origin", f"{document['origin_format']} {list_text(document['origin_shape'])}")]
    if document["expanded"] != document["origin_shape"]:
        rows.append(("Expanded", f"{document['origin_format']} {list_text(document['expanded'])}"))
    rows.append(("Stored", f"{document['format']} {list_text(document['shape'])} {document['dtype']}"))
    if document["corrected"] not in (None, document["shape"]):
        rows.append(("Corrected", f"{document['format']} {list_text(document['corrected'])}"))
    if document["bytes"] is not None:
        rows.append(("Bytes", f"{document['bytes']:,}"))
    if document["waste"] is not None:
        rows.append(("Waste", f"{document['waste']:.1%} of the slots hold no element"))
    if document["warning"]:
        rows.append(("Warning", document["warning"]))
    yield from table(rows, indent="")
    if document["axes"]:
        axes = (
            (axis["name"], _number(axis["size"]), _number(axis["stride"]), ", ".join(axis["origins"]))
            for axis in document["axes"]
        )
        yield from ("", *table([("Axis", "Size", "Stride (elements)", "From"), *axes], indent=""))


def _number(number: int | None) -> str:
    return "?" if number is None else str(number)
