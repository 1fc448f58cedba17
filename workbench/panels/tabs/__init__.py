"""The inspector's tabs, one to a file, in the order that they are shown."""

from workbench.panels.tabs import (
    attributes,
    axis_tree,
    changes,
    history,
    loops,
    memory,
    overview,
    products,
    summary,
    symbols,
)

TABS = (
    changes.TAB,
    summary.TAB,
    memory.TAB,
    symbols.TAB,
    history.TAB,
    attributes.TAB,
    overview.TAB,
    loops.TAB,
    axis_tree.TAB,
    products.TAB,
)
