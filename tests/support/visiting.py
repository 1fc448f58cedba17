"""The page without a browser: arriving at an address, and reading what a panel says."""

import json

from dash.development.base_component import Component

from workbench.actions.dispatch import navigate
from workbench.drawing.frames import frame
from workbench.runtime.jobs import Job, running
from workbench.state.address import Address


def arrive(resolver, address, *actions, job=None):
    with running(job or Job()):
        return navigate(resolver, Address.parse(str(address)), actions, frame)


def state_after(resolver, address, *actions):
    arrival = arrive(resolver, address, *actions)
    assert arrival.error == ""
    return arrival.state


def parts_of(children):
    """Every component and piece of text, in the order of the page."""
    if isinstance(children, list | tuple):
        for each in children:
            yield from parts_of(each)
    elif children is not None:
        yield children
        if isinstance(children, Component):
            yield from parts_of(getattr(children, "children", None))


def text_of(children):
    return " ".join(" ".join(each for each in parts_of(children) if isinstance(each, str)).split())


def action_of(children, label):
    """What the first control whose text starts so asks for."""
    controls = (each for each in parts_of(children) if hasattr(each, "data-action"))
    return json.loads(
        getattr(next(each for each in controls if text_of(each).startswith(label)), "data-action")
    )
