"""The inspector's tabs, one to a file, in the order that they are shown."""

from workbench.panels.tabs import attributes, changes, symbols

TABS = (
    changes.TAB,
    symbols.TAB,
    attributes.TAB,
)
