"""One request to Hybrid A*, from its start and goal to checked poses."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import GoalOccupiedError, NoPathError, SearchLimitError
from astar_planner.geometry import Floats, Pose, describe
from astar_planner.maps.grid_map import Cell
from astar_planner.planners import _regions
from astar_planner.planners.hybrid import _paths, ends
from astar_planner.planners.hybrid._cost_to_go import CostToGo
from astar_planner.planners.hybrid._search import Search
from astar_planner.planners.hybrid._tracer import Tracer
from astar_planner.planners.hybrid.ends import Departure
from astar_planner.planners.hybrid.joining import Failure, Heuristic, facing_about, join, reaches
from astar_planner.planners.hybrid.vehicle import (
    HEADING_MODES,
    CellPose,
    Moves,
    Target,
    Vehicle,
    to_cells,
    to_map_frame,
)
from astar_planner.planners.planner import Request

_MOST_SEARCHES = 24  # over all escapes and stand-ins for the goal
_SLICES_BEFORE_FLOODING = 8  # by then, a flood fill costs less than the 2D search has


class Options(NamedTuple):
    """The rest of a planner's arguments."""

    cost_weight: float
    smooth: bool
    goal_heading_mode: str
    memory_limit: float
    most_expansions: float


class Drive(NamedTuple):
    """A path that has passed the collision check."""

    poses: Floats
    cost: float
    reached_goal: bool
    escaped_start: bool


class Errand:
    """Tries the goal and then its stand-ins, from the start or from each escape.

    Attributes:
        expanded: Poses, by all its searches.
        smoothing_seconds: Time spent after the searches.
    """

    def __init__(
        self,
        costmap: Costmap,
        vehicle: Vehicle,
        options: Options,
        heuristics: tuple[Heuristic, Heuristic],
        request: Request,
    ) -> None:
        self._costmap, self._vehicle, self._options = costmap, vehicle, options
        self._to_goal, self._to_start = heuristics
        self._request, self._stopwatch = request, request.stopwatch
        self._start = to_cells(costmap.grid, request.start)
        self._region: _regions.Region | None = None  # all that any departure reaches in 2D
        self._searches_left, self._has_failed = _MOST_SEARCHES, False
        self.expanded, self.smoothing_seconds = 0, 0.0
        self._probe = self._tracer(self._start, self._start)
        self._departures = ends.departures(costmap, vehicle, self._probe, request)

    @property
    def may_have_missed_a_way(self) -> bool:
        """Whether a search or a choice of escapes has failed, and not just the 2D map."""
        return self._has_failed or len(next(self._all_departures()).moves) > 0

    def run(self) -> Drive:
        """Raises the `PlanningError` that gives the true reason."""
        costmap, request = self._costmap, self._request
        next(self._all_departures())  # so that a blocked start is reported first
        fits_somewhere = False
        failed: list[Cell] = []
        for pose, cell in ends.destinations(costmap, request):
            self._stopwatch.check()
            is_hopeless = self._region and cell not in self._region
            # Stand-ins spread out as they fail, so that a few searches cover the tolerance.
            if is_hopeless or any(math.dist(cell, other) <= len(failed) / 2 for other in failed):
                continue
            if arrivals := ends.fitting(
                costmap, self._probe, pose, self._options.goal_heading_mode
            ):
                fits_somewhere, before = True, self._searches_left
                if drive := self._drive_to(pose, cell, arrivals):
                    return drive
                failed += [cell] * (self._searches_left < before)
                if not self._searches_left:
                    break
        if not fits_somewhere:
            reason = ends.why_blocked(costmap, request.goal_cell)
            raise GoalOccupiedError(
                f"the goal {describe(request.goal)} is {reason}, "
                f"and the robot fits nowhere within the tolerance of {request.tolerance:g} m"
            )
        near = f"within {request.tolerance:g} m of " if request.tolerance else ""
        able = "can drive" if self._has_failed else "fits through"
        raise NoPathError(
            f"no way that the robot {able} leads from {describe(request.start)} "
            f"to {near}{describe(request.goal)}"
        )

    def _all_departures(self) -> Iterator[Departure]:
        """They are worked out once, and only as far as they are needed."""
        self._departures, copy = itertools.tee(self._departures)
        return copy

    def _drive_to(self, goal: Pose, cell: Cell, arrivals: list[CellPose]) -> Drive | None:
        headings = HEADING_MODES.index(self._options.goal_heading_mode)
        target = Target(pose=to_cells(self._costmap.grid, goal), headings=headings)
        for departure in self._all_departures():
            tracer = self._tracer(departure.end, target["pose"])
            moves: Moves | Failure | None = _paths.free_curve(tracer, departure.end, target)
            if moves is None:
                field = self._to_goal.toward(cell, departure.cell)
                if not self._is_joined(field, departure.cell, cell):
                    if self._region and cell not in self._region:
                        return None
                    continue
                moves = self._search(tracer, field, departure, target, arrivals)
            if not isinstance(moves, Failure) and (
                drive := self._lay_path(tracer, departure, moves, target, goal)
            ):
                return drive
            self._has_failed = True
            if moves is Failure.GOAL_SIDE or not self._searches_left:
                return None
        return None

    def _is_joined(self, field: CostToGo, start: Cell, goal: Cell) -> bool:
        if reaches(field, start, _SLICES_BEFORE_FLOODING, self._stopwatch):
            return True
        if not self._region:
            self._region = _regions.Region(self._costmap.centre_terrain)
            for departure in self._all_departures():
                if departure.cell not in self._region:
                    self._region.grow_from(departure.cell)
        return goal in self._region and bool(reaches(field, start, math.inf, self._stopwatch))

    def _search(
        self,
        tracer: Tracer,
        field: CostToGo,
        departure: Departure,
        target: Target,
        arrivals: list[CellPose],
    ) -> Moves | Failure:
        allowance = int(self._options.memory_limit * 1e6) // 2

        def start_backward() -> Search:
            return Search(
                self._tracer(departure.end, target["pose"], is_facing_about=True),
                self._to_start.toward(departure.cell, field.goal),
                [facing_about(arrival) for arrival in arrivals],
                Target(pose=facing_about(departure.end), headings=0),
                allowance,
            )

        self._searches_left -= 1
        forward = Search(tracer, field, [departure.end], target, allowance)
        outcome, expanded = join(
            forward, start_backward, self._options.most_expansions, self._stopwatch
        )
        self.expanded += expanded
        if outcome is Failure.LIMIT:
            raise SearchLimitError(
                f"no path was found within the memory_limit of {self._options.memory_limit:g} MB, "
                f"after {expanded:,} poses; there may be none that the robot can drive"
            )
        return outcome

    def _lay_path(
        self, tracer: Tracer, departure: Departure, moves: Moves, target: Target, goal: Pose
    ) -> Drive | None:
        costmap, start, began = self._costmap, self._request.start, self._stopwatch.seconds
        escape = float(np.abs(departure.moves[:, 0]).sum())
        # The kernels ask the same check, but in cells. Only the poses in metres settle it.
        for shortcuts in (True, False) if self._options.smooth else (False,):
            smoothed, cost = _paths.smooth(tracer, departure.end, target, moves, shortcuts)
            in_cells = _paths.poses_along(self._start, np.vstack([departure.moves, smoothed]))
            poses = _between(start, goal, to_map_frame(costmap.grid, in_cells))
            if cost < math.inf and costmap.is_path_valid(poses):
                self.smoothing_seconds = self._stopwatch.seconds - began
                cost += escape * (1 + self._options.cost_weight)
                reached_goal = goal[:2] == self._request.goal[:2]
                return Drive(
                    poses, cost * costmap.grid.resolution, reached_goal, bool(len(departure.moves))
                )
        return None

    def _tracer(self, start: CellPose, goal: CellPose, is_facing_about: bool = False) -> Tracer:
        costmap, resolution = self._costmap, self._costmap.grid.resolution
        footprint = costmap.robot.footprint
        return Tracer(
            self._vehicle.in_cells(resolution),
            costmap.terrain,
            costmap.centre_terrain,
            None
            if footprint is None
            else footprint / (-resolution if is_facing_about else resolution),
            costmap.robot.padding / resolution,
            self._options.cost_weight,
            [(pose["x"], pose["y"]) for pose in (start, goal)],
        )


def _between(start: Pose, goal: Pose, poses: Floats) -> Floats:
    """`poses` with the very numbers that were asked for at each end, and in the turns there."""
    yaw = float(poses[-1, 2])
    # The goal's heading may have been left open, and another one taken.
    is_as_asked = abs(math.remainder(yaw - math.remainder(goal.yaw, math.tau), math.tau)) < 1e-3
    if len(poses) == 1 and goal[:2] != start[:2]:
        poses = np.vstack([poses, poses])
    places = poses[:, 0] + 1j * poses[:, 1]
    poses[places == places[-1], :2] = goal[:2]
    poses[places == places[0], :2] = start[:2]
    poses[0], poses[-1] = start, goal if is_as_asked else goal._replace(yaw=yaw)
    return poses
