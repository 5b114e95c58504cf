"""A differential-drive robot with a noisy lidar."""

import math

import numpy as np

from astar_planner.control.follower import Velocity
from astar_planner.geometry import Floats, Pose, describe
from astar_planner.sim.presets import Preset
from astar_planner.sim.scene import Scene

_ACCELERATION, _TURN_ACCELERATION = 1.0, 3.2  # the most that its motors give
_LONGEST_STEP = 0.05  # seconds between checks for contact


class SimulatedRobot:
    """It stops dead where it would touch something.

    Attributes:
        collisions: How often it has run into something.
        travelled: Metres.
        angles: Of the lidar's beams.
    """

    def __init__(self, preset: Preset, scene: Scene, pose: Pose, seed: int = 0) -> None:
        self.preset, self.scene = preset, scene
        self.place(pose)
        self.velocity, self.collisions, self.travelled = Velocity(), 0, 0.0
        self.angles: Floats = np.linspace(0, math.tau, preset.lidar.beams, endpoint=False)
        self._is_touching = False
        self._random = np.random.default_rng(seed)

    @property
    def lidar_pose(self) -> Pose:
        """In the map frame."""
        return self.pose.compose(Pose(self.preset.lidar.x, 0))

    def place(self, pose: Pose) -> None:
        """Carries it there, or raises ValueError."""
        if not self.scene.grid.cell_at(pose.x, pose.y):
            raise ValueError(f"the robot cannot stand at {describe(pose)}: that is off the map")
        if self.scene.touches(self.preset.body, pose):
            raise ValueError(f"the robot cannot stand at {describe(pose)}: it touches an obstacle")
        self.pose = pose

    def drive(self, command: Velocity, seconds: float) -> None:
        """Lets that much time pass, for the scene too."""
        steps = math.ceil(seconds / _LONGEST_STEP)
        for _ in range(steps):
            self._step(command, seconds / steps)

    def scan(self) -> Floats:
        """Ranges as REP 117 has them: +inf for no return, and -inf for one too close."""
        lidar = self.preset.lidar
        ranges = self.scene.ranges(self.lidar_pose, self.angles, lidar.range_max)
        ranges += self._random.normal(0, lidar.noise, lidar.beams)
        ranges[ranges < lidar.range_min] = -math.inf
        return ranges

    def _step(self, command: Velocity, seconds: float) -> None:
        preset, now = self.preset, self.velocity
        linear = _follow(now.linear, command.linear, preset.top_speed, _ACCELERATION * seconds)
        angular = _follow(
            now.angular, command.angular, preset.top_turn_rate, _TURN_ACCELERATION * seconds
        )
        length, turn = linear * seconds, angular * seconds
        moved = self.pose.compose(
            Pose(length * math.cos(turn / 2), length * math.sin(turn / 2), turn)
        )
        self.scene.advance(seconds, preset.body, self.pose)
        if not (length or turn):
            self.velocity = Velocity()
        elif self.scene.touches(preset.body, moved):
            self.collisions += not self._is_touching
            self.velocity, self._is_touching = Velocity(), True
        else:
            self.pose, self.velocity, self._is_touching = moved, Velocity(linear, angular), False
            self.travelled += abs(length)


def _follow(value: float, wanted: float, limit: float, most_change: float) -> float:
    return min(max(wanted, -limit, value - most_change), limit, value + most_change)
