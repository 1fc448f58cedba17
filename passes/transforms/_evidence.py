"""How sure a pass's list of faults is."""


def read_in_source(fault: str) -> str:
    """A fault that was read in the original's source, and that none of its recorded answers shows."""
    return f"{fault} (Unconfirmed.)"
