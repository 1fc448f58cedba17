"""The values of the elements that two memory maps show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import passes
from passes import Node, Port
from passes.analysis import ValueComparison
from workbench.memory.comparison import MapComparison
from workbench.memory.options import MapOptions
from workbench.memory.placement import Element
from workbench.memory.ports import PortPair, TensorOperand, ViewOperand
from workbench.state.graph_pair import SIDES, Side


@dataclass(frozen=True)
class MapValues:
    maps: MapComparison
    """At the sizes of the inputs that gave the values."""
    texts: Mapping[int, Mapping[Element, str]]
    """By side."""
    notes: list[str]


def map_values(
    found: ValueComparison, node: Node, port_pair: PortPair, sizes: Mapping[str, int], options: MapOptions
) -> MapValues:
    arrays, notes = {}, []
    sizes = {name: found.sizes.get(name, size) for name, size in sizes.items()}
    for index, operand in enumerate(port_pair.operands):
        if operand is None:
            continue
        try:
            side, port = _source(found, node, port_pair, index)
            arrays[index] = found.elements(side, port)
            notes += [f"Made up: {why}." for why in [found.seeded_because(side, port)] if why]
        except passes.Error as error:
            notes.append(f"No values: {error}.")
        if isinstance(operand, TensorOperand) and index in arrays:
            sizes |= operand.sizes_of(arrays[index].shape)
    maps, texts = MapComparison(port_pair.operands, sizes, options), {}
    for index in arrays.keys() & maps.slices.keys():
        elements = list(maps.slices[index].elements_by_slot.values())
        if (values := maps.placements[index].pick(arrays[index], elements)) is None:
            notes.append("No values: they do not have the shape that the graph describes.")
        else:
            texts[index] = dict(zip(elements, map(_text, values), strict=True))
    return MapValues(maps, texts, list(dict.fromkeys(notes)))


def _source(found: ValueComparison, node: Node, port_pair: PortPair, index: int) -> tuple[Side, Port]:
    """A node that is on one side only fills both maps from there."""
    side = SIDES[index]
    if port_pair.key == "through" or node not in getattr(found, side):
        side = "after" if node in found.after else "before"
    if isinstance(operand := port_pair.operands[index], ViewOperand):
        return side, operand.node.port(operand.output)
    key = ("in0", "out0")[index] if port_pair.key == "through" else port_pair.key
    own: Node = getattr(found, side).node(node.id)
    if key.startswith("out"):
        return side, own.port(int(key.removeprefix("out")))
    if (source := own.source(int(key.removeprefix("in")))) is None:
        raise passes.Error("that input is not connected")
    return side, source


def _text(value: np.generic) -> str:
    """Without a leading zero, since a slot is narrow."""
    if "float" in value.dtype.name or value.dtype.kind == "c":
        return re.sub(r"^(-?)0\.", r"\1.", f"{value.item():.3g}")
    return str(int(value.item()))
