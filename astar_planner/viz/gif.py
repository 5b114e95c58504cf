"""The indexed palette that all animations share, and writing them as GIF."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.viz.colours import FRONTIER, GOAL, PATH, START, TEXT, TRAIL, UNMAPPED, palette

_MILLISECONDS_A_FRAME, _MILLISECONDS_AT_THE_END = 80, 2000

# A pixel's index is its cell's cost, rounded down to a multiple of this. Few shades keep the file
# small, and leave the indices from 1 to 31 free for other colours.
_SHADE_STEP = 32
INDEX_OF = {PATH: 1, START: 2, GOAL: 3, TEXT: 4, FRONTIER: 5, TRAIL: 6, UNMAPPED: 7}
EXPLORED_INDICES = range(8, 24)  # a gradient, from cells reached early to those reached late
_EARLY, _LATE = (205, 232, 222), (134, 186, 214)


def indices_of_costs(costs: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The palette index that shows each cost."""
    return np.where(costs <= MAX_OPEN, costs // _SHADE_STEP * _SHADE_STEP, costs).astype(np.uint8)


def indexed_image(indices: NDArray[np.uint8]) -> Image.Image:
    """An image of those palette indices, top row first."""
    colours = palette()
    for colour, index in INDEX_OF.items():
        colours[index] = ImageColor.getrgb(colour)
    colours[EXPLORED_INDICES] = np.linspace(_EARLY, _LATE, len(EXPLORED_INDICES))
    image = Image.fromarray(indices)
    image.putpalette(colours.tobytes())
    return image


def save_gif(frames: Sequence[Image.Image], path: Path) -> None:
    """Writes a GIF that pauses on its last frame, and loops for ever."""
    first, *rest = frames
    durations = [_MILLISECONDS_A_FRAME] * len(rest) + [_MILLISECONDS_AT_THE_END]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
