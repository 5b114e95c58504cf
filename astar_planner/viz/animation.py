"""A GIF of a robot, its route, and its costmap as that changes."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.perception.tracks import Track
from astar_planner.planners.planner import Planner
from astar_planner.sim.scene import Disc
from astar_planner.viz.colours import GOAL, PATH, START, TEXT, TRAIL, UNMAPPED, shown_costs
from astar_planner.viz.gif import INDEX_OF, indexed_image, indices_of_costs, save_gif

_PIXELS_A_SIDE = 800
_CAPTION_HEIGHT = 18


def map_frame(planner: Planner) -> tuple[Image.Image, float]:
    """Its costmap, with room for a caption beneath, and the pixels for each cell."""
    longest = max(planner.costmap.costs.shape)
    block, zoom = math.ceil(longest / _PIXELS_A_SIDE), max(_PIXELS_A_SIDE // longest, 1)
    cells = indices_of_costs(shown_costs(planner, block)[::-1]).repeat(zoom, 0).repeat(zoom, 1)
    return indexed_image(np.pad(cells, ((0, _CAPTION_HEIGHT), (0, 0)))), zoom / block


def pixels_of(grid: GridMap, frame: Image.Image, scale: float, poses: Floats) -> list[float]:
    """The x and y of each, on a `map_frame`."""
    columns, rows = grid.to_grid(poses[:, 0], poses[:, 1])
    bottom = frame.height - _CAPTION_HEIGHT
    return list(np.column_stack([columns * scale, bottom - rows * scale]).flat)


def write_caption(frame: Image.Image, caption: str) -> None:
    """Beneath the map."""
    ImageDraw.Draw(frame).text((6, frame.height - _CAPTION_HEIGHT + 3), caption, INDEX_OF[TEXT])


class Animation:
    """Collects frames in memory until they are saved. They follow the grid's rows and columns."""

    def __init__(self, planner: Planner, goal: Pose | None) -> None:
        self._planner, self._costmap, self.goal = planner, planner.costmap, goal
        self._frames: list[Image.Image] = []

    @property
    def has_frames(self) -> bool:
        """Whether there is anything to save."""
        return bool(self._frames)

    def add_frame(
        self,
        robot: Pose,
        route: Floats | None,
        caption: str,
        trail: Floats | None = None,
        discs: Sequence[Disc] = (),
        tracks: Sequence[Track] = (),
    ) -> None:
        """Draws the costmap as it is now."""
        grid, (frame, scale) = self._costmap.grid, map_frame(self._planner)
        pen, pixels = ImageDraw.Draw(frame), partial(pixels_of, grid, frame, scale)

        def dot(pose: Pose, radius: float, colour: str) -> None:
            x, y = pixels(np.array([pose]))
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), INDEX_OF[colour])

        for line, colour in ((trail, TRAIL), (route, PATH)):
            if line is not None and len(line) > 1:
                pen.line(pixels(line), INDEX_OF[colour], width=3)
        for disc in discs:
            size = min(disc.radius / grid.resolution * scale, 10 * _PIXELS_A_SIDE)
            dot(Pose(disc.centre.real, disc.centre.imag), size, UNMAPPED)
        for track in tracks:  # a line to where it will be in a second
            pen.line(
                pixels(np.array([track[:2], track.after(1.0)[:2]])), INDEX_OF[UNMAPPED], width=2
            )
        radius = max(self._costmap.robot.radius / grid.resolution * scale, 5)
        if self.goal:
            dot(self.goal, radius, GOAL)
        dot(robot, radius, START)
        if (corners := self._costmap.robot.footprint) is not None:
            placed = [robot.compose(Pose(x, y)) for x, y in corners.tolist()]
            pen.polygon(pixels(np.array(placed)), INDEX_OF[START])
        nose = robot.compose(Pose(2.2 * radius / scale * grid.resolution, 0))
        pen.line(pixels(np.array([robot, nose])), INDEX_OF[START], width=3)
        write_caption(frame, caption)
        first = self._frames[0] if self._frames else frame  # a map can grow
        self._frames.append(frame if frame.size == first.size else frame.resize(first.size))

    def drop_every_other_frame(self) -> None:
        """Halves the frames so far, so that they play twice as fast."""
        del self._frames[1::2]

    def save(self, path: Path) -> None:
        """Writes the frames so far, to loop for ever."""
        save_gif(self._frames, path)
