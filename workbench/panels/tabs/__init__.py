"""The inspector's tabs, one to a file, in the order that they are shown."""

from workbench.panels.tabs import (
    attributes,
    axis_tree,
    changes,
    checks,
    history,
    loops,
    memory,
    node,
    overview,
    pass_source,
    products,
    summary,
    symbols,
    values,
    why_not,
)

TABS = (
    node.TAB,
    changes.TAB,
    summary.TAB,
    values.TAB,
    memory.TAB,
    loops.TAB,
    axis_tree.TAB,
    products.TAB,
    symbols.TAB,
    why_not.TAB,
    checks.TAB,
    history.TAB,
    attributes.TAB,
    pass_source.TAB,
    overview.TAB,
)
