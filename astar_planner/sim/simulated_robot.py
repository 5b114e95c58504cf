"""A differential-drive robot with a noisy lidar."""

import cmath
import math

import numpy as np

from astar_planner.geometry import Floats, Pose, Velocity, describe
from astar_planner.sim.presets import Preset
from astar_planner.sim.scene import Scene

_LEAST_APPROACH = 0.1  # m/s towards someone, at which a touch is its own doing
_LEAST_AGE = 1.0  # seconds; someone who appeared more lately could not be avoided
_MAX_TIME_STEP = 0.05  # seconds between checks for contact


class SimulatedRobot:
    """A kinematic model with acceleration limits. It stops at once where it would collide.

    Attributes:
        collisions: How often it has run into something.
        touches: How often someone who does not yield has come into contact with it. If it was
            driving towards them, that is a collision too.
        travelled: Metres driven.
        angles: The angles of the lidar's beams.
    """

    def __init__(self, preset: Preset, scene: Scene, pose: Pose, seed: int = 0) -> None:
        self.preset, self.scene = preset, scene
        self.place(pose)
        self.velocity, self.collisions, self.travelled = Velocity(), 0, 0.0
        self.angles: Floats = np.linspace(0, math.tau, preset.lidar.beams, endpoint=False)
        self.touches, self._is_touching = 0, False
        self._touched_by: set[int] = set()
        self._random = np.random.default_rng(seed)

    @property
    def lidar_pose(self) -> Pose:
        """The lidar's pose in the map frame."""
        return self.pose.compose(Pose(self.preset.lidar.x, 0))

    def place(self, pose: Pose) -> None:
        """Moves the robot to `pose`. Raises ValueError if that is off the map or in collision."""
        if not self.scene.grid.cell_at(pose.x, pose.y):
            raise ValueError(f"the robot cannot stand at {describe(pose)}: that is off the map")
        if self.scene.touches(self.preset.body, pose):
            raise ValueError(f"the robot cannot stand at {describe(pose)}: it touches an obstacle")
        self.pose = pose

    def drive(self, command: Velocity, seconds: float) -> None:
        """Applies `command` for that long, and moves the walkers too."""
        steps = math.ceil(seconds / _MAX_TIME_STEP)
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
        linear = _rate_limited(
            now.linear, command.linear, preset.top_speed, preset.acceleration * seconds
        )
        angular = _rate_limited(
            now.angular,
            command.angular,
            preset.top_turn_rate,
            preset.angular_acceleration * seconds,
        )
        length, turn = linear * seconds, angular * seconds
        moved = self.pose.after(Velocity(linear, angular), seconds)
        self.scene.advance(seconds, preset.body, self.pose, linear)
        if not (length or turn):
            self.velocity = Velocity()
        elif self.scene.touches(preset.body, moved):
            self.collisions += not self._is_touching
            self.velocity, self._is_touching = Velocity(), True
        else:
            self.pose, self.velocity, self._is_touching = moved, Velocity(linear, angular), False
            self.travelled += abs(length)
        self._count_touches()

    def _count_touches(self) -> None:
        walkers = self.scene.walkers_touching(self.preset.body, self.pose)
        touching = {disc.number or id(disc): disc for disc in walkers}
        for disc in (touching[key] for key in touching.keys() - self._touched_by):
            if disc.age >= _LEAST_AGE:
                offset = disc.centre - complex(self.pose.x, self.pose.y)
                approach = self.velocity.linear * math.cos(cmath.phase(offset) - self.pose.yaw)
                self.touches += 1
                self.collisions += approach > _LEAST_APPROACH
        self._touched_by = set(touching)


def _rate_limited(value: float, wanted: float, limit: float, max_change: float) -> float:
    return min(max(wanted, -limit, value - max_change), limit, value + max_change)
