"""Searches side by side, each the same number of expansions further in every frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from astar_planner.geometry import Floats
from astar_planner.viz.colours import GOAL, PATH, START, palette

FRAMES = 60
_MARGIN, _LINE, _LEAST_WIDTH = 10, 18, 270  # pixels
_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")

# Entries of the palette. A background is in costs, with those from 1 to 31 drawn as 0.
_SHADE_STEP = 32
_INKS = {PATH: 1, START: 2, GOAL: 3, "black": 4, "#f2a93b": 5}
_FRONT, _FIRST_AGE, _AGES = 5, 8, 16
_EARLY, _LATE = (205, 232, 222), (134, 186, 214)


@dataclass(frozen=True)
class Runner:
    """One search, in pixels from the top left of its panel.

    Attributes:
        name: Its title.
        background: Costs, as `shown_costs` gives them.
        reached_by: For each pixel, the expansions by which the search had got there, or -1.
        path: (N, 2): x and y.
        expanded: All its expansions.
        result: Its cost and time, in words.
    """

    name: str
    background: NDArray[np.uint8]
    reached_by: NDArray[np.int32]
    path: Floats
    expanded: int
    result: str


def panel_side(runners: int) -> int:
    """The most pixels that a panel should have a side."""
    return 560 if runners <= 2 else 420


def race_frames(runners: Sequence[Runner]) -> list[Image.Image]:
    """From the first expansion to the last."""
    most = max(runner.expanded for runner in runners)
    # Slowly at first, or the quick searches would be over in one frame.
    counts = [round(most * (frame / FRAMES) ** 2) for frame in range(FRAMES + 1)]
    return [race_frame(runners, *pair) for pair in zip([0, *counts], counts, strict=False)]


def race_frame(
    runners: Sequence[Runner], before: float = math.inf, now: float = math.inf
) -> Image.Image:
    """After `now` expansions, with what has been reached since `before` as the front."""
    height, width = runners[0].background.shape
    columns = len(runners) if len(runners) <= 3 else math.ceil(len(runners) / 2)
    pitch_x, pitch_y = max(width, _LEAST_WIDTH) + _MARGIN, height + 2 * _LINE + 2 * _MARGIN
    size = columns * pitch_x + _MARGIN, math.ceil(len(runners) / columns) * pitch_y + _MARGIN
    frame = Image.new("P", size)
    frame.putpalette(_palette())
    pen, font = ImageDraw.Draw(frame), ImageFont.truetype(str(_FONT), 13)
    for index, runner in enumerate(runners):
        left, top = _MARGIN + index % columns * pitch_x, _MARGIN + index // columns * pitch_y
        is_done = now >= runner.expanded
        count = f"{runner.name}: {min(now, runner.expanded):,} expansions"
        pen.text((left, top), count, _INKS["black"], font)
        pen.text((left, top + _LINE), runner.result if is_done else "", _INKS[PATH], font)
        frame.paste(_panel(runner, before, now), (left, top + 2 * _LINE + _MARGIN // 2))
    return frame


def _panel(runner: Runner, before: float, now: float) -> Image.Image:
    costs, reached_by = runner.background, runner.reached_by
    pixels = np.where(costs < 253, costs // _SHADE_STEP * _SHADE_STEP, costs).astype(np.uint8)
    is_reached, is_done = (reached_by >= 0) & (reached_by <= now), now >= runner.expanded
    ages = reached_by[is_reached] / (runner.expanded + 1) * _AGES
    pixels[is_reached] = _FIRST_AGE + np.minimum(ages, _AGES - 1)
    if not is_done:
        pixels[is_reached & (reached_by > before)] = _FRONT
    panel = Image.fromarray(pixels)
    panel.putpalette(_palette())
    pen = ImageDraw.Draw(panel)
    if is_done:
        pen.line(runner.path.ravel().tolist(), _INKS[PATH], width=3)
    for (x, y), ink in ((runner.path[0], START), (runner.path[-1], GOAL)):
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), _INKS[ink])
    return panel


def _palette() -> bytes:
    colours = palette()
    for name, entry in _INKS.items():
        colours[entry] = ImageColor.getrgb(name)
    colours[_FIRST_AGE : _FIRST_AGE + _AGES] = np.linspace(_EARLY, _LATE, _AGES)
    return colours.tobytes()
