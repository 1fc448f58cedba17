"""What one run of the benchmarks works on."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.transformer import BLOCK_NODES, Models


@dataclass(frozen=True)
class Plan:
    models: Models
    scale: float = 1
    """Shrinks every graph for a quick look. The targets are stated for 1."""
    dumps: tuple[Path, ...] = ()
    """Further ``ge_proto`` files to time the reader on."""
    patience_seconds: float = 60
    """How long Netron gets to draw a graph. It needs minutes for the largest."""

    def size(self, nodes: int) -> int:
        return max(BLOCK_NODES, round(nodes * self.scale))
