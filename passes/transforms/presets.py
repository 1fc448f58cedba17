"""Names that stand for whole pipelines."""

from passes.engine import Preset

PRESETS: tuple[Preset, ...] = ()
