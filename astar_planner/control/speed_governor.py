"""Holds the robot to the speed limits along its path, and brakes before it reaches them."""

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.geometry import Pose
from astar_planner.settings.motion import (
    BRAKING_FRACTION,
    REACTION_SECONDS,
    MotionSettings,
)

_SPACING = 0.05  # metres from a place, within which its limit holds; about half that of the poses


class SpeedGovernor:
    """`places` is (N, 3): x, y and a limit in m/s. It does not depend on which path is driven."""

    def __init__(self, places: ArrayLike) -> None:
        rows = np.array(places, np.float64)
        rows = rows if rows.size else rows.reshape(0, 3)
        if rows.shape[1:] != (3,) or not ((np.abs(rows) < 1e12).all() and (rows[:, 2] > 0).all()):
            raise ValueError("speed limits must be finite numbers, (N, 3), with speeds above 0")
        self._points, self._limits = rows[:, 0] + 1j * rows[:, 1], rows[:, 2]

    def top_speed(
        self, pose: Pose, speed: float, deviation: float, motion: MotionSettings
    ) -> float:
        """For a robot that now drives at `speed`, and is `deviation` metres beside its path."""
        if not len(self._points):
            return motion.desired_linear_vel
        distances = np.abs(self._points - complex(pose.x, pose.y)) - deviation
        room = np.maximum(distances - abs(speed) * REACTION_SECONDS / 2 - _SPACING, 0)
        squares = self._limits**2 + 2 * BRAKING_FRACTION * motion.max_linear_accel * room
        return min(float(np.sqrt(squares.min())), motion.desired_linear_vel)
