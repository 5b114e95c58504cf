"""An animation of a simulated drive, whose length is not known beforehand."""

from pathlib import Path

import numpy as np

from astar_planner.geometry import Pose
from astar_planner.navigation.autopilot import Autopilot
from astar_planner.navigation.navigator import State
from astar_planner.planners.planner import Planner
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.viz.animation import Animation

_MAX_FRAMES = 240
_CAPTIONS = {
    State.FOLLOWING: "following its route",
    State.WAITING: "waiting for the way to clear",
    State.LOST: "no route",
    State.ARRIVED: "arrived",
}


class DriveAnimation:
    """Pass `record` to `Driver.drive`. A longer drive plays faster, to keep the file small."""

    def __init__(self, planner: Planner, goal: Pose) -> None:
        self._animation = Animation(planner, goal)
        self._trail: list[Pose] = []
        self._scans_a_frame = 1
        self._last: tuple[SimulatedRobot, Autopilot] | None = None

    def record(self, robot: SimulatedRobot, pilot: Autopilot) -> None:
        """Adds the robot's pose to its trail, and draws a frame every so many calls."""
        self._last = robot, pilot
        self._trail.append(robot.pose)
        if (len(self._trail) - 1) % self._scans_a_frame == 0:
            self._draw(robot, pilot)
        if len(self._trail) > _MAX_FRAMES * self._scans_a_frame:
            self._animation.drop_every_other_frame()
            self._scans_a_frame *= 2

    def save(self, path: Path) -> None:
        """Draws a frame of the final state, and writes the GIF."""
        if self._last:
            self._draw(*self._last)
        self._animation.save(path)

    def _draw(self, robot: SimulatedRobot, pilot: Autopilot) -> None:
        seconds = (len(self._trail) - 1) * robot.preset.lidar.period
        words = "giving way" if pilot.timed_path else _CAPTIONS.get(pilot.state, "")
        words = "collided" if robot.collisions else words
        self._animation.add_frame(
            robot.pose,
            pilot.path,
            f"{seconds:.0f} s, {robot.travelled:.1f} m: {words}. Purple is not on the map.",
            trail=np.array(self._trail),
            discs=robot.scene.all_discs,
            tracks=pilot.tracks,
        )
