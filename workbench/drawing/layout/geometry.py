"""The measures of a drawing, in pixels; y grows downward."""

Point = tuple[float, float]
Edge = tuple[int, int]

NODE_HEIGHT = 40
NODE_WIDTH = 150
# An edge first runs this far straight down from its source, beside its label.
LABEL_DROP = 30

NODE_GAP = 32
LANE_GAP = 14
ROW_GAP = 62
ROW_PITCH = NODE_HEIGHT + ROW_GAP
