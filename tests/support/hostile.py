"""A graph whose names would be markup or code if they were ever taken for anything but text."""

import passes

NAMES = ["<script>alert(1)</script>", "</script>", '"]};', "a\x01&amp;'<!--"]


def hostile_graph():
    graph = passes.OperatorBuilder("</title><script>alert(2)</script>")
    value = graph.data("x", [-1, 3])
    for name in NAMES:
        value = graph.op("Relu", value, name=name, shape=[-1, 3])
    return graph.outputs(value)
