"""Finds which gaps a polygon can pass, where the obstacle heuristic's inscribed disc is fooled."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.kinematic._se2_grid import SE2GridSearch, overlap_table
from astar_planner.planners.kinematic.problem import KinematicProblem
from astar_planner.robot import Robot

# Room to spare, in cells. The grid's poses are up to 0.7 of a cell from a real path's, so with the
# last of these it finds every way that exists, and some that do not.
ROOMY, EXACT, OPTIMISTIC = 0.5, 0.0, -1.0
_SLICE = 2048  # cells expanded between looks at the goal


class SE2Guide:
    """The searches on the SE(2) grid from one start, kept for all the goals of a query."""

    def __init__(self, costmap: Costmap, problem: KinematicProblem) -> None:
        self._costmap, self._first = costmap, problem
        self._searches: dict[float, SE2GridSearch] = {}

    def reaches(self, problem: KinematicProblem, room: float) -> bool:
        """Whether there is a route to one of its goals with that much room to spare."""
        search = self._search(room)
        while not any(map(search.has_reached, problem.goals)):
            if search.is_exhausted:
                return False
            problem.termination.check()
            search.advance(_SLICE)
        return True

    def is_boxed_in(self, room: float) -> bool:
        """After `reaches` has failed: whether the robot gets to no place where it can turn."""
        return not self._search(room).has_reached_open_floor

    def corridor(self, problem: KinematicProblem, room: float) -> NDArray[np.uint8]:
        """After `reaches`: a terrain that has no tight places but those on that route."""
        search = self._search(room)
        radius = round(self._costmap.robot.circumscribed_radius / self._costmap.grid.resolution)
        goal = next(filter(search.has_reached, problem.goals))
        return search.corridor_to(goal, 3 + radius // 6, 3 + radius)

    def _search(self, room: float) -> SE2GridSearch:
        if room not in self._searches:
            costmap, problem = self._costmap, self._first
            self._searches[room] = SE2GridSearch(
                costmap.terrain,
                costmap.centre_terrain,
                _table(costmap.robot, costmap.grid.resolution, room),
                problem.options.model.allow_reverse,
                problem.options.cost_weight,
                problem.start,
                problem.target["pose"],
            )
        return self._searches[room]


@lru_cache(12)
def _table(robot: Robot, resolution: float, room: float) -> NDArray[np.uint64]:
    assert robot.footprint is not None
    corners, padding = robot.footprint / resolution, robot.padding / resolution
    if room >= 0:
        return overlap_table(corners, padding + room, 1.0)
    # Shrinking each lethal cell to its centre gives half a cell, also to a robot with no padding.
    return overlap_table(corners, max(padding + room + 0.5, 0.0), 1e-3)
