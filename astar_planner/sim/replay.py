"""Compares D* Lite's incremental replanning with A* from scratch, as a log is replayed."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningError
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import UNKNOWN, GridMap, check_size
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.grid.dstar_lite import DStarLite
from astar_planner.planners.planner import Plan, Planner
from astar_planner.settings import Settings

MAX_FRAMES = 240  # of an animation


@dataclass(frozen=True)
class ReplanResult:
    """Both planners' answers from one pose: a plan, or why there is none."""

    repaired: Plan | PlanningError
    fresh: Plan | PlanningError

    @property
    def plans(self) -> tuple[Plan, Plan] | None:
        """The repaired plan and the fresh one, if there is a route."""
        if isinstance(self.repaired, Plan) and isinstance(self.fresh, Plan):
            return self.repaired, self.fresh
        return None

    @property
    def error(self) -> PlanningError | None:
        """Why either has no plan."""
        answers = self.repaired, self.fresh
        return next((answer for answer in answers if isinstance(answer, PlanningError)), None)

    @property
    def agrees(self) -> bool:
        """Whether they found the same cost, or failed in the same way."""
        if plans := self.plans:
            return math.isclose(plans[0].cost, plans[1].cost, rel_tol=1e-6)
        return type(self.repaired) is type(self.fresh)

    def without_paths(self) -> "ReplanResult":
        """A copy with the statistics but not the poses, to save memory."""
        repaired, fresh = (
            dataclasses.replace(answer, poses=np.empty((0, 3)))
            if isinstance(answer, Plan)
            else answer
            for answer in (self.repaired, self.fresh)
        )
        return ReplanResult(repaired, fresh)


class ReplanComparison:
    """A D* Lite and an A* on one costmap, heading for one goal."""

    def __init__(self, costmap: Costmap, goal: Pose, settings: Settings) -> None:
        self._goal, self._settings = goal, settings
        self.repairing = DStarLite(costmap, settings.cost_weight, settings.smooth)
        self._fresh = AStar(costmap, settings.cost_weight, settings.smooth)

    def step(self, pose: Pose) -> ReplanResult:
        """Plans from `pose` with both."""
        return ReplanResult(self._ask(self.repairing, pose), self._ask(self._fresh, pose))

    def _ask(self, planner: Planner, pose: Pose) -> Plan | PlanningError:
        try:
            return planner.plan(pose, self._goal, self._settings.tolerance, self._settings.timeout)
        except PlanningError as error:
            return error.with_traceback(None)  # frees the map-sized arrays in its frames


def empty_map(poses: Sequence[Pose], margin: float, resolution: float) -> GridMap:
    """Unknown cells that reach `margin` metres beyond all the poses."""
    positions = np.array(poses)[:, :2]
    low, high = positions.min(axis=0) - margin, positions.max(axis=0) + margin
    spans = zip(low.tolist(), high.tolist(), strict=True)
    width, height = (int(min((end - start) / resolution, 1e18)) + 1 for start, end in spans)
    check_size(width, height)
    return GridMap(np.full((height, width), UNKNOWN, np.int8), resolution, Pose(*low.tolist()))


def furthest_pose(poses: Sequence[Pose]) -> Pose:
    """The pose furthest from the first: a goal that the robot is known to have reached."""
    return max(poses, key=lambda pose: math.dist(pose[:2], poses[0][:2]))
