"""Searches between two clear poses: from the start and, if that stalls, from the goal too."""

import enum
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic._obstacle_heuristic import ObstacleHeuristicSearch
from astar_planner.planners.kinematic.hybrid._search import HybridSearch, SearchStatus
from astar_planner.planners.kinematic.motion_model import CellPoseDict, Moves
from astar_planner.search.termination import TerminationCondition

_STEPS_A_TURN = 256
_STALLED = 200  # expansions without headway


class Failure(enum.Enum):
    """Why two poses were not joined, in words that end an error message."""

    CUT_OFF = ""
    START_SIDE = "it runs out of room on the start's side"
    GOAL_SIDE = "it runs out of room on the goal's side"
    LIMIT = "the search reached its limit"
    TOO_CLOSE = "the only path found just touches an obstacle"


class ObstacleHeuristic:
    """The 2D cost to one cell. It is kept while that stays, and follows the costmap's changes."""

    def __init__(self, costmap: Costmap, cost_weight: float) -> None:
        self._costmap, self._cost_weight = costmap, cost_weight
        self._field: ObstacleHeuristicSearch | None = None
        self._version = 0

    def reached(self) -> NDArray[np.bool_] | None:
        """As `Planner._reached`."""
        field = self._field
        return field.reached() if field and field.source is self._costmap.centre_terrain else None

    def toward(self, goal: Cell, start: Cell) -> ObstacleHeuristicSearch:
        """The field of `goal`, set to grow toward `start`."""
        costmap = self._costmap
        if not (self._field and self._field.source is costmap.centre_terrain):
            self._field = None  # frees the old one first
            self._field = ObstacleHeuristicSearch(costmap.centre_terrain, self._cost_weight)
        if self._field.goal != goal:
            self._field.begin(goal, start)
        elif self._version != costmap.version:
            self._field.take_changes(costmap.changes_since(self._version), start)
        self._version = costmap.version
        return self._field


def reaches(
    field: ObstacleHeuristicSearch, cell: Cell, slices: float, termination: TerminationCondition
) -> bool | None:
    """Whether the 2D map joins `cell` to the field's goal; None if that many slices do not tell."""
    while (cost := field.cost_from(cell, termination.expansions_between_checks)) is None:
        termination.check()
        if (slices := slices - 1) <= 0:
            return None
    return cost < math.inf


def facing_about(pose: CellPoseDict) -> CellPoseDict:
    """Driven from the goal, a path is that of a robot which faces the other way."""
    return {"x": pose["x"], "y": pose["y"], "yaw": pose["yaw"] + math.pi}


def join(
    forward: HybridSearch,
    start_backward: Callable[[], HybridSearch],
    most_expansions: float,
    termination: TerminationCondition,
) -> tuple[Moves | Failure, int]:
    """The moves from start to goal, and the number of poses expanded.

    A tight spot is far easier to leave than to enter, and a goal that cannot be entered shows
    itself at once from that side.
    """
    searches = [forward]
    while (outcome := _outcome(searches, most_expansions)) is None:
        termination.check()
        if len(searches) == 1 and (
            forward.stalled > _STALLED or forward.status != SearchStatus.SEARCHING
        ):
            searches.append(start_backward())
        for search in searches:
            search.advance(_STEPS_A_TURN)
    return outcome, sum(search.expanded for search in searches)


def _outcome(searches: Sequence[HybridSearch], most_expansions: float) -> Moves | Failure | None:
    statuses = [search.status for search in searches]
    if statuses[0] == SearchStatus.FOUND:
        return searches[0].path()
    if SearchStatus.FOUND in statuses:
        backwards: Moves = searches[1].path()[::-1] * (1, -1)
        return backwards
    if SearchStatus.EXHAUSTED in statuses:
        return Failure.START_SIDE if statuses[0] == SearchStatus.EXHAUSTED else Failure.GOAL_SIDE
    if statuses == [SearchStatus.OUT_OF_MEMORY] * 2 or searches[0].expanded > most_expansions:
        return Failure.LIMIT
    return None
