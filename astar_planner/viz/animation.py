"""A GIF of a robot, its route, and its costmap as that changes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import Floats, Pose
from astar_planner.planners.planner import Planner
from astar_planner.sim.scene import Disc
from astar_planner.viz.colours import GOAL, PATH, START, palette, shown_costs

_PIXELS_A_SIDE = 800
_CAPTION_HEIGHT = 18
_MILLISECONDS_A_FRAME, _MILLISECONDS_AT_THE_END = 80, 2000

# Few shades keep the file small, and leave entries of the palette free for the inks.
_SHADE_STEP = 32
_SHADES = np.array(
    [cost - cost % _SHADE_STEP * (cost <= MAX_OPEN) for cost in range(256)], np.uint8
)
_TRAIL, _UNMAPPED = "#8fc7a6", "#8e44ad"
_INKS = {PATH: 1, START: 2, GOAL: 3, "black": 4, _TRAIL: 5, _UNMAPPED: 6}


class Animation:
    """Frames in the map's own axes, kept until they are saved."""

    def __init__(self, planner: Planner, goal: Pose) -> None:
        self._planner, self._costmap, self._goal = planner, planner.costmap, goal
        self._frames: list[Image.Image] = []
        colours = palette()
        for name, entry in _INKS.items():
            colours[entry] = ImageColor.getrgb(name)
        self._palette = colours.tobytes()

    def add_frame(
        self,
        robot: Pose,
        route: Floats | None,
        caption: str,
        trail: Floats | None = None,
        discs: Sequence[Disc] = (),
    ) -> None:
        """Draws the costmap as it is now."""
        grid = self._costmap.grid
        longest = max(grid.width, grid.height)
        block, zoom = math.ceil(longest / _PIXELS_A_SIDE), max(_PIXELS_A_SIDE // longest, 1)
        cells = _SHADES[shown_costs(self._planner, block)[::-1]].repeat(zoom, 0).repeat(zoom, 1)
        frame = Image.fromarray(np.pad(cells, ((0, _CAPTION_HEIGHT), (0, 0))))
        frame.putpalette(self._palette)
        scale, pen = zoom / block, ImageDraw.Draw(frame)

        def pixels(poses: Floats) -> list[float]:
            columns, rows = grid.to_grid(poses[:, 0], poses[:, 1])
            return list(np.column_stack([columns * scale, len(cells) - rows * scale]).flat)

        def dot(pose: Pose, radius: float, ink: str) -> None:
            x, y = pixels(np.array([pose]))
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), _INKS[ink])

        for line, ink in ((trail, _TRAIL), (route, PATH)):
            if line is not None and len(line) > 1:
                pen.line(pixels(line), _INKS[ink], width=3)
        for disc in discs:
            size = min(disc.radius / grid.resolution * scale, 10 * _PIXELS_A_SIDE)
            dot(Pose(disc.centre.real, disc.centre.imag), size, _UNMAPPED)
        radius = max(self._costmap.robot.radius / grid.resolution * scale, 5)
        dot(self._goal, radius, GOAL)
        dot(robot, radius, START)
        nose = robot.compose(Pose(2.2 * radius / scale * grid.resolution, 0))
        pen.line(pixels(np.array([robot, nose])), _INKS[START], width=3)
        pen.text((6, len(cells) + 3), caption, _INKS["black"])
        self._frames.append(frame)

    def drop_every_other_frame(self) -> None:
        """Makes what there is so far run twice as fast."""
        del self._frames[1::2]

    def save(self, path: Path) -> None:
        """Writes the frames so far, to loop for ever."""
        save_gif(self._frames, path)


def save_gif(frames: Sequence[Image.Image], path: Path) -> None:
    """It rests on the last frame, and loops for ever."""
    first, *rest = frames
    durations = [_MILLISECONDS_A_FRAME] * len(rest) + [_MILLISECONDS_AT_THE_END]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
