"""Recorded pedestrians, and crossings of their scene."""

import math

import numpy as np

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap

FRAMES_A_SECOND, PERSON_RADIUS = 25, 0.25
_FLOOR_MARGIN, _CROSSING_MARGIN = 3.0, 0.5  # metres beyond the people
_LEAST_PEOPLE, _START_CLEARANCE = 3, 1.0  # when the robot sets out; metres from each


class Crowd:
    """People who walk as they were recorded, and never yield. Times are in seconds."""

    def __init__(self, rows: Floats) -> None:
        """Each row is a frame, a person's number, and their x and y."""
        self._rows = rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
        self._times, self._places = rows[:, 0] / FRAMES_A_SECOND, rows[:, 2] + 1j * rows[:, 3]
        _, firsts, people = np.unique(rows[:, 1], return_index=True, return_inverse=True)
        self._appeared_at, self._numbers = self._times[firsts][people], people + 1
        self.first_time = float(self._times.min())
        self._steps = np.flatnonzero((np.diff(people) == 0) & (np.diff(self._times) > 0))
        self._begins, self._ends = self._times[self._steps], self._times[self._steps + 1]

    def at(self, time: float) -> list[tuple[complex, float, int]]:
        """Each person's x + iy, for how long they have been there, and their number from 1."""
        steps = self._steps[(self._begins <= time) & (time < self._ends)]
        shares = (time - self._times[steps]) / (self._times[steps + 1] - self._times[steps])
        places = self._places[steps] + shares * (self._places[steps + 1] - self._places[steps])
        columns = places, time - self._appeared_at[steps], self._numbers[steps]
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def speeds(self) -> Floats:
        """That of each step of each person."""
        lengths = np.abs(self._places[self._steps + 1] - self._places[self._steps])
        speeds: Floats = lengths / (self._ends - self._begins)
        return speeds

    def floor(self, resolution: float = 0.05) -> GridMap:
        """An empty map that holds them all."""
        low = self._rows[:, 2:].min(axis=0) - _FLOOR_MARGIN
        width, height = (self._rows[:, 2:].max(axis=0) + _FLOOR_MARGIN - low) / resolution
        return GridMap(
            np.zeros((int(height), int(width)), np.int8), resolution, Pose(*low.tolist())
        )

    def crossing(self, seed: int, number: int) -> tuple[Pose, Pose, float]:
        """A start, a goal on the other side of the scene, and a time when people are about."""
        random = np.random.default_rng([seed, number])
        low, high = np.percentile(self._rows[:, 2:], (1, 99), axis=0)
        for _ in range(1000):
            ends = random.uniform(low, high, (2, 2))
            sides = low[axis := number % 2] - _CROSSING_MARGIN, high[axis] + _CROSSING_MARGIN
            ends[:, axis] = random.permutation(sides)
            (x, y), (goal_x, goal_y) = ends.tolist()
            time, yaw = (
                random.uniform(self.first_time, self._times.max()),
                math.atan2(goal_y - y, goal_x - x),
            )
            gaps = [abs(place - complex(x, y)) for place, *_ in self.at(time)]
            if len(gaps) >= _LEAST_PEOPLE and min(gaps) > _START_CLEARANCE:
                return Pose(x, y, yaw), Pose(goal_x, goal_y, yaw), time
        raise ValueError(
            f"the crowd seldom has {_LEAST_PEOPLE} people at once; give --start and --goal"
        )
