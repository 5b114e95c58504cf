"""Draws searches side by side. Each frame advances them all by the same number of expansions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from astar_planner.geometry import Floats
from astar_planner.viz.colours import FRONTIER, GOAL, PATH, START, TEXT
from astar_planner.viz.gif import EXPLORED_INDICES, INDEX_OF, indexed_image, indices_of_costs

FRAMES = 60
_MARGIN, _LINE, _LEAST_WIDTH = 10, 18, 270  # pixels
_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


@dataclass(frozen=True)
class SearchPanel:
    """A recorded search, ready to draw. Coordinates are pixels from its panel's top left corner.

    Attributes:
        name: Its title.
        background: Costs, as `shown_costs` gives them.
        reached_by: For each pixel, the expansion count when the search reached it, or -1.
        path: (N, 2): x and y.
        expanded: The total number of expansions.
        result: Its cost and time, in words.
    """

    name: str
    background: NDArray[np.uint8]
    reached_by: NDArray[np.int32]
    path: Floats
    expanded: int
    result: str


def panel_side(panels: int) -> int:
    """The longest side of a panel in pixels, when there are that many panels."""
    return 560 if panels <= 2 else 420


def race_frames(panels: Sequence[SearchPanel]) -> list[Image.Image]:
    """The animation's frames, from the first expansion to the last."""
    most = max(panel.expanded for panel in panels)
    # Slowly at first, or the quick searches would be over in one frame.
    counts = [round(most * (frame / FRAMES) ** 2) for frame in range(FRAMES + 1)]
    return [race_frame(panels, *pair) for pair in zip([0, *counts], counts, strict=False)]


def race_frame(
    panels: Sequence[SearchPanel], before: float = math.inf, now: float = math.inf
) -> Image.Image:
    """The searches after `now` expansions. Cells reached since `before` show as the frontier."""
    height, width = panels[0].background.shape
    columns = len(panels) if len(panels) <= 3 else math.ceil(len(panels) / 2)
    pitch_x, pitch_y = max(width, _LEAST_WIDTH) + _MARGIN, height + 2 * _LINE + 2 * _MARGIN
    size = columns * pitch_x + _MARGIN, math.ceil(len(panels) / columns) * pitch_y + _MARGIN
    frame = indexed_image(np.zeros(size[::-1], np.uint8))
    pen, font = ImageDraw.Draw(frame), ImageFont.truetype(str(_FONT), 13)
    for index, panel in enumerate(panels):
        left, top = _MARGIN + index % columns * pitch_x, _MARGIN + index // columns * pitch_y
        is_done = now >= panel.expanded
        count = f"{panel.name}: {min(now, panel.expanded):,} expansions"
        pen.text((left, top), count, INDEX_OF[TEXT], font)
        pen.text((left, top + _LINE), panel.result if is_done else "", INDEX_OF[PATH], font)
        frame.paste(_draw_panel(panel, before, now), (left, top + 2 * _LINE + _MARGIN // 2))
    return frame


def _draw_panel(panel: SearchPanel, before: float, now: float) -> Image.Image:
    pixels, reached_by = indices_of_costs(panel.background), panel.reached_by
    shades = len(EXPLORED_INDICES)
    is_reached, is_done = (reached_by >= 0) & (reached_by <= now), now >= panel.expanded
    ages = reached_by[is_reached] / (panel.expanded + 1) * shades
    pixels[is_reached] = EXPLORED_INDICES.start + np.minimum(ages, shades - 1)
    if not is_done:
        pixels[is_reached & (reached_by > before)] = INDEX_OF[FRONTIER]
    image = indexed_image(pixels)
    pen = ImageDraw.Draw(image)
    if is_done:
        pen.line(panel.path.ravel().tolist(), INDEX_OF[PATH], width=3)
    for (x, y), colour in ((panel.path[0], START), (panel.path[-1], GOAL)):
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), INDEX_OF[colour])
    return image
