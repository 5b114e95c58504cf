"""All that kinematic planners share: everything but the search from pose to pose."""

import copy
import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import NoPathError, SearchLimitError, StartOccupiedError
from astar_planner.geometry import Floats
from astar_planner.planners._polyline import length_of
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.kinematic.endpoint_search import EndpointSearch
from astar_planner.planners.kinematic.final_check import CheckedPath
from astar_planner.planners.kinematic.grid_fallback import plan_with_turns
from astar_planner.planners.kinematic.hybrid.bidirectional import search_both_ways
from astar_planner.planners.kinematic.motion_model import MotionModel
from astar_planner.planners.kinematic.obstacle_heuristic import ObstacleHeuristic
from astar_planner.planners.kinematic.pose_connector import PoseConnector
from astar_planner.planners.kinematic.problem import (
    Heuristics,
    KinematicOptions,
    KinematicProblem,
    KinematicSolution,
)
from astar_planner.planners.planner import Plan, Planner, Query
from astar_planner.settings import Settings, checked


class KinematicPlanner(Planner):
    """A planner whose paths keep to a motion model, checked with the robot's real footprint.

    It searches with Hybrid A*, unless a subclass replaces `_search` or `_connector`. The start
    escape, the goal tolerance, the obstacle heuristic, smoothing and the final collision check come
    from this class.
    """

    uses_heading = True

    def __init__(
        self,
        costmap: Costmap,
        model: MotionModel,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
        goal_heading_mode: str = Settings.goal_heading_mode,
        memory_limit: float = Settings.memory_limit,
        allow_reverse_escape: bool = Settings.allow_reverse_escape,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._options = KinematicOptions(
            model,
            self._cost_weight,
            self._smooth,
            checked("goal_heading_mode", goal_heading_mode),
            checked("memory_limit", memory_limit),
            checked("allow_reverse_escape", allow_reverse_escape)
            and model.turns_in_place
            and not model.allow_reverse,
        )
        self._components = ComponentCache(costmap)
        self._forget()
        _ = self.terrain  # builds it now, as a plan's `timeout` could not interrupt that

    @property
    def min_turning_radius(self) -> float:
        """0 if the robot can turn on the spot."""
        model = self._options.model
        return 0.0 if model.turns_in_place else model.turning_radius

    @property
    def arc_radius(self) -> float:
        """The motion model's turning radius."""
        return self._options.model.turning_radius

    @property
    def moves_sideways(self) -> bool:
        """Whether the motion model does."""
        return self._options.model.allow_sideways

    def on(self, costmap: Costmap) -> "KinematicPlanner":
        """One with the same settings for another costmap, and with no traffic rules."""
        other = copy.copy(self)
        Planner.__init__(other, costmap, self._cost_weight, self._smooth)
        other._components = ComponentCache(costmap)
        other._forget()
        return other

    def path_cost(self, poses: Floats) -> float:
        """With the penalties for turning and reversing."""
        return super().path_cost(poses) + self._options.model.penalties_of(poses)

    def _search(self, problem: KinematicProblem, heuristics: Heuristics) -> KinematicSolution:
        """Connects two poses that the 2D grid joins, or stalls when its patience runs out."""
        return search_both_ways(problem, heuristics)

    def _connector(self, heuristics: tuple[ObstacleHeuristic, ObstacleHeuristic]) -> PoseConnector:
        return PoseConnector(self._search, heuristics, self._components)

    def _forget(self) -> None:
        costmap, cost_weight = self._costmap, self._cost_weight
        self._to_goal, self._to_start = (
            ObstacleHeuristic(costmap, cost_weight, is_backward) for is_backward in (False, True)
        )
        self._grid_planner = AStar(costmap, cost_weight, self._smooth)

    def _reached(self) -> NDArray[np.bool_] | None:
        return self._to_goal.reached()

    def _plan(self, query: Query) -> Plan:
        heuristics, cell_rules = (self._to_goal, self._to_start), self.cell_rules()
        for heuristic in heuristics:
            heuristic.obey(cell_rules)
        connector = self._connector(heuristics)
        endpoints = EndpointSearch(
            self._costmap, self._options, connector, self._components, query, cell_rules
        )
        is_round = self._costmap.robot.footprint is None  # so it fits wherever A* goes
        try:
            path = endpoints.run()
        except (NoPathError, SearchLimitError, StartOccupiedError) as error:
            is_cut_off = isinstance(error, NoPathError) and not endpoints.may_have_missed_a_way
            may_help = isinstance(error, SearchLimitError) or (is_round and not is_cut_off)
            if not may_help or not (fallback := self._grid_fallback(query)):
                raise
            path = fallback
        else:
            may_get_nearer = is_round and not path.reached_goal and endpoints.may_have_missed_a_way
            with suppress(NoPathError):
                if may_get_nearer and (fallback := self._grid_fallback(query)):
                    goal = query.goal[:2]
                    path = min(path, fallback, key=lambda each: math.dist(each.poses[-1, :2], goal))
        seconds = query.termination.seconds
        return Plan(
            poses=path.poses,
            cost=path.cost,
            length=length_of(path.poses),
            expanded=connector.expanded,
            seconds=seconds,
            search_seconds=seconds - endpoints.smoothing_seconds,
            reached_goal=path.reached_goal,
            escaped_start=path.escaped_start,
            cusps=path.cusps,
            bound=path.bound,
            cost_field=self._costmap.field,
        )

    def _grid_fallback(self, query: Query) -> CheckedPath | None:
        self._grid_planner.share_traffic_of(self)
        if self.min_turning_radius or not (found := plan_with_turns(self._grid_planner, query)):
            return None
        plan, poses = found
        return CheckedPath(poses, self.path_cost(poses), plan.reached_goal, plan.escaped_start, ())
