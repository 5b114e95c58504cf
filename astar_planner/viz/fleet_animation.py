"""An animation of the first minutes of a fleet's run."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from astar_planner.fleet import RobotState
from astar_planner.geometry import Floats
from astar_planner.planners.grid.astar import AStar
from astar_planner.sim.fleet_run import PERIOD, FleetRun
from astar_planner.viz.animation import map_frame, pixels_of, write_caption
from astar_planner.viz.colours import GOAL, PATH, START, TRAIL, UNMAPPED
from astar_planner.viz.gif import INDEX_OF, save_gif

_MAX_FRAMES = 240
_METRES_A_FRAME = 0.5
_LEAST_PIXELS = 3  # of a robot's radius
_COLOURS = {RobotState.DRIVING: START, RobotState.MAKING_WAY: UNMAPPED, RobotState.STALLED: GOAL}


class FleetAnimation:
    """Pass `record` to `FleetRun.run`. `speed` is that of its robots."""

    def __init__(self, run: FleetRun, speed: float) -> None:
        self._map, self._scale = map_frame(AStar(run.costmap))
        self._grid, self._steps = run.costmap.grid, 0
        self._steps_a_frame = max(round(_METRES_A_FRAME / speed / PERIOD), 1)
        self._frames: list[Image.Image] = []

    def record(self, run: FleetRun) -> None:
        """Draws a frame every so many calls."""
        if self._steps % self._steps_a_frame == 0 and len(self._frames) < _MAX_FRAMES:
            self._frames.append(self._frame_of(run))
        self._steps += 1

    def save(self, path: Path) -> None:
        """Writes the frames so far."""
        save_gif(self._frames, path)

    def _frame_of(self, run: FleetRun) -> Image.Image:
        frame, result = self._map.copy(), run.result
        pen = ImageDraw.Draw(frame)
        for index in range(len(run.robots)):
            pen.line(self._pixels(run.fleet.route(str(index))), INDEX_OF[TRAIL])
        for index, (robot, preset) in enumerate(zip(run.robots, run.presets, strict=True)):
            body, (x, y, yaw) = preset.body, robot.pose
            outline = np.array(body.corners or body.radius * np.exp(0.5j * np.arange(13)))
            pixels = body.circumscribed_radius / self._grid.resolution * self._scale
            outline = complex(x, y) + outline * np.exp(1j * yaw) * max(_LEAST_PIXELS / pixels, 1)
            colour = _COLOURS.get(run.fleet.status(str(index)).state, PATH)
            pen.polygon(
                self._pixels(np.column_stack([outline.real, outline.imag])), INDEX_OF[colour]
            )
        key = "Green drives, blue waits, purple makes way, red has stalled."
        write_caption(frame, f"{result.seconds:.0f} s, {result.trips} trips. {key}")
        return frame

    def _pixels(self, points: Floats) -> list[float]:
        return pixels_of(self._grid, self._map, self._scale, points)
