"""Hybrid A*: paths that a robot can drive as they are, with its real outline.

Dolgov, Thrun, Montemerlo and Diebel, "Practical Search Techniques in Path Planning for Autonomous
Driving", 2008.
"""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import (
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
    SearchLimitError,
    StartOccupiedError,
)
from astar_planner.geometry import Floats
from astar_planner.planners._polyline import length_of
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.kinematic.endpoint_search import Drive, Errand, Options
from astar_planner.planners.kinematic.hybrid.bidirectional import ObstacleHeuristic
from astar_planner.planners.kinematic.motion_model import MotionModel, wrap
from astar_planner.planners.planner import Plan, Planner, Query
from astar_planner.settings import Settings, checked

_EXPANSIONS_BEFORE_THE_GRID = 30_000  # for a round robot that can turn on the spot
_SPIN_STEP = 0.15  # radians between poses


class HybridAStar(Planner):
    """Plans arcs, straights and turns on the spot that end on the exact goal pose.

    Args:
        costmap: What to plan on.
        turning_radius: Of its arcs, in metres. With 0, it has only straights and turns on the spot.
        allow_reverse: Whether it may drive backwards.
        turn_in_place: Whether it may turn on the spot. Without, it is a car.
        cost_weight: A metre over a cell adds `cost_weight * cell cost / 252`.
        smooth: Replace stretches of the search's path with better curves.
        goal_heading_mode: End on the goal's yaw ("DEFAULT"), on that or its opposite
            ("BIDIRECTIONAL"), or on any ("ALL_DIRECTION").
        reverse_penalty: Factor on lengths driven backwards.
        non_straight_penalty: Factor on the lengths of arcs.
        change_penalty: Metres added for a cusp, or for steering from one lock to the other.
        rotation_penalty: Cost of turning 22.5 degrees on the spot, in units of 5 cm.
        memory_limit: Megabytes that a search may take for its poses.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0] * 60] * 60), Robot(radius=0.2))
    >>> car = HybridAStar(costmap, turning_radius=0.5, turn_in_place=False)
    >>> round(car.plan(Pose(1, 1, 0), Pose(1, 2, math.pi)).length, 2)  # half a circle
    1.57
    """

    uses_heading = True

    def __init__(
        self,
        costmap: Costmap,
        turning_radius: float = Settings.turning_radius,
        allow_reverse: bool = Settings.allow_reverse,
        turn_in_place: bool = Settings.turn_in_place,
        *,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
        goal_heading_mode: str = Settings.goal_heading_mode,
        reverse_penalty: float = Settings.reverse_penalty,
        non_straight_penalty: float = Settings.non_straight_penalty,
        change_penalty: float = Settings.change_penalty,
        rotation_penalty: float = Settings.rotation_penalty,
        memory_limit: float = Settings.memory_limit,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._model = MotionModel(
            checked("turning_radius", turning_radius),
            checked("allow_reverse", allow_reverse),
            checked("turn_in_place", turn_in_place),
            checked("reverse_penalty", reverse_penalty),
            checked("non_straight_penalty", non_straight_penalty),
            checked("change_penalty", change_penalty),
            checked("rotation_penalty", rotation_penalty),
        )
        self._fits_like_a_circle = self._model.turns_in_place and costmap.robot.footprint is None
        self._options = Options(
            self._cost_weight,
            self._smooth,
            checked("goal_heading_mode", goal_heading_mode),
            checked("memory_limit", memory_limit),
            _EXPANSIONS_BEFORE_THE_GRID if self._fits_like_a_circle else math.inf,
        )
        self._reach = ConnectedComponents(costmap, knows_heading=True)
        self._forget()

    @property
    def terrain(self) -> NDArray[np.uint8]:
        """Blocked only where the robot fits at no heading."""
        return self._costmap.centre_terrain

    @property
    def min_turning_radius(self) -> float:
        """0 if it can turn on the spot."""
        return 0.0 if self._model.turns_in_place else self._model.turning_radius

    def path_cost(self, poses: Floats) -> float:
        """With the penalties for turning and reversing."""
        return super().path_cost(poses) + self._model.penalties_of(poses)

    def _forget(self) -> None:
        costmap, cost_weight = self._costmap, self._cost_weight
        self._heuristics = (
            ObstacleHeuristic(costmap, cost_weight),
            ObstacleHeuristic(costmap, cost_weight),
        )
        self._grid_planner = AStar(costmap, cost_weight, self._smooth)

    def _reached(self) -> NDArray[np.bool_] | None:
        return self._heuristics[0].reached()

    def _plan(self, query: Query) -> Plan:
        errand = Errand(
            self._costmap, self._model, self._options, self._heuristics, self._reach, query
        )
        try:
            drive = errand.run()
        except (NoPathError, SearchLimitError, StartOccupiedError) as error:
            is_cut_off = isinstance(error, NoPathError) and not errand.may_have_missed_a_way
            if is_cut_off or not (found := self._along_the_grid(query)):
                raise
            drive = found
        else:
            if not drive.reached_goal and errand.may_have_missed_a_way:
                drive = _nearer(query, drive, self._along_the_grid(query))
        seconds = query.termination.seconds
        return Plan(
            poses=drive.poses,
            cost=drive.cost,
            length=length_of(drive.poses),
            expanded=errand.expanded,
            seconds=seconds,
            search_seconds=seconds - errand.smoothing_seconds,
            reached_goal=drive.reached_goal,
            escaped_start=drive.escaped_start,
            cusps=drive.cusps,
        )

    def _along_the_grid(self, query: Query) -> Drive | None:
        """A*'s path with a turn on the spot at each corner, for gaps that no move hits."""
        if not self._model.turns_in_place:
            return None
        try:
            plan = self._grid_planner._plan(query)
        except (PlanningTimeoutError, PlanningCancelledError):
            raise
        except PlanningError:
            return None
        poses = _with_spins(plan.poses)
        if not self._costmap.is_path_valid(poses):  # a polygon's escape may not allow the turns
            return None
        return Drive(poses, self.path_cost(poses), plan.reached_goal, plan.escaped_start, ())


def _nearer(query: Query, drive: Drive, other: Drive | None) -> Drive:
    drives = [drive, other] if other else [drive]
    return min(drives, key=lambda option: math.dist(option.poses[-1, :2], query.goal[:2]))


def _with_spins(poses: Floats) -> Floats:
    """The same places, with the body facing along each step and turning between them."""
    steps = np.diff(poses[:, :2], axis=0)
    is_step = steps.any(axis=1)
    places = np.vstack([poses[:1, :2], poses[1:, :2][is_step]]).tolist()
    yaws = np.arctan2(steps[is_step, 1], steps[is_step, 0])
    first, last = (math.remainder(poses[index, 2], math.tau) for index in (0, -1))
    rows = []
    for place, arriving, leaving in zip(places, [first, *yaws], [*yaws, last], strict=True):
        turn = math.remainder(leaving - arriving, math.tau)
        count = math.ceil(abs(turn) / _SPIN_STEP - 1e-4)
        rows += [(*place, arriving + turn * step / max(count, 1)) for step in range(count + 1)]
    spun = np.array(rows)
    spun[:, 2] = wrap(spun[:, 2])
    spun[0], spun[-1] = poses[0], poses[-1]
    return spun
