"""A localisation whose error wanders, and jumps a little at each correction, as AMCL's does."""

import math

import numpy as np

from astar_planner.geometry import Pose

_CORRECTION_PERIOD, _MEMORY = 0.5, 2.0  # seconds; the error forgets itself over the second
_YAW_PER_METRE = 0.3  # radians of error for each metre of it


class Localisation:
    """`noise` is the standard deviation of its error along each axis, in metres."""

    def __init__(self, noise: float, seed: int = 0) -> None:
        self._stds = noise * np.array([1, 1, _YAW_PER_METRE])
        self._random, self._error, self._age = np.random.default_rng(seed), np.zeros(3), 0.0

    def estimate(self, truth: Pose, seconds: float) -> Pose:
        """Its pose, that long after the last."""
        self._age += seconds
        if self._age >= _CORRECTION_PERIOD:
            kept, self._age = math.exp(-self._age / _MEMORY), 0.0
            fresh = self._random.normal(0, self._stds) * math.sqrt(1 - kept**2)
            self._error = kept * self._error + fresh
        return Pose(*(truth + self._error).tolist())
