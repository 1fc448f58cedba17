from collections.abc import Callable
from dataclasses import dataclass

from passes.ir import Graph


@dataclass(frozen=True)
class Example:
    name: str
    """In kebab case; links and lessons refer to it."""
    title: str
    description: str
    """One sentence on what to look for."""
    pipeline: str
    build: Callable[[], Graph]
    rank: int = 50
    """Its place in the list."""
    opens_at: str = ""
    """The pass whose first step is shown first; by default the run's first step."""
    sound: bool = True
    """False if it is there to show a fault or a failure."""
