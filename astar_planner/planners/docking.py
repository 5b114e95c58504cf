"""Enters a dock in a straight line, and leaves it by the same line."""

import cmath
import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.errors import GoalOccupiedError
from astar_planner.geometry import MAX_YAW_STEP, Floats, Pose, cusps_of, describe
from astar_planner.planners._polyline import length_of
from astar_planner.planners.planner import Plan, Planner, Query, joined_plans
from astar_planner.planners.wrapper import PlannerWrapper
from astar_planner.settings import checked

# Metres across the dock's line, and radians off it, within which a robot may drive on into the
# dock; and within which it must leave by that line.
_ON_THE_LINE, _NEAR_THE_LINE = (0.04, 0.1), (0.15, 0.3)
_MERGE_SLOPE = 0.1  # at which a path that starts beside the line joins it
_DOCKED_GAP = 0.3  # metres to a wall, within which a robot that is switched on counts as docked


class DockingPlanner(PlannerWrapper):
    """Plans to a staging pose on the goal's axis, and goes straight on from there.

    It remembers the last goal. A path that starts on that goal's straight first retraces it. So
    does its very first path, if that starts right in front of a wall.

    Args:
        planner: For the way between the staging poses. It must end on the heading it is given.
        approach_distance: The straight's length, in metres.
        backwards: Whether the robot backs in.

    >>> from astar_planner import AStar, Costmap, GridMap, Robot
    >>> costmap = Costmap(GridMap([[0] * 100] * 100), Robot(radius=0.2))
    >>> planner = DockingPlanner(AStar(costmap), approach_distance=1.0)
    >>> round(planner.plan(Pose(1, 1), Pose(4, 2, math.pi / 2)).length, 2)
    4.0
    """

    def __init__(self, planner: Planner, approach_distance: float, backwards: bool = False) -> None:
        super().__init__(planner)
        self._distance = checked("approach_distance", approach_distance)
        self._gear = -1 if checked("approach_backwards", backwards) else 1
        self._last_goal: Pose | None = None
        self._dock_left: Pose | None = None
        self._is_first = True

    def path_cost(self, poses: Floats) -> float:
        """As its other planner sees it. No traffic rule forbids a dock's straight."""
        docks = [dock for dock in (self._last_goal, self._dock_left) if dock]
        is_outside = ~np.any(
            [self._is_on_straight(poses, dock, *_ON_THE_LINE) for dock in docks], 0
        )
        outside = np.flatnonzero(np.broadcast_to(is_outside, len(poses)))
        between = poses[outside[0] : outside[-1] + 1] if len(outside) else poses[:1]
        return self._planner.path_cost(between) + length_of(poses) - length_of(between)

    def _forget(self) -> None:
        pass  # its other planner does so by itself

    def _plan(self, query: Query) -> Plan:
        start, goal = query.start, query.goal
        if (
            not query.is_waypoint
            and self._is_on_straight(np.array([start]), goal, *_ON_THE_LINE)[0]
        ):
            parts = [self._straight_plan(self._approach(start, goal))]
        elif (turn := self._turn_on_the_staging_pose(query)) is not None:
            approach = self._approach(Pose(*turn[-1].tolist()), goal)
            parts = [self._straight_plan(turn), self._straight_plan(approach)]
        else:
            parts = self._by_the_staging_poses(query)
        self._is_first = False
        self._last_goal = self._last_goal if query.is_waypoint else goal
        plan = joined_plans(parts, self._costmap.field)
        if not self._costmap.field.is_clear(plan.poses):
            raise query.no_path("something is on the straight into the goal, or too near it")
        return dataclasses.replace(
            plan,
            seconds=query.termination.seconds,
            escaped_start=any(part.escaped_start for part in parts[:2]),
            cusps=cusps_of(plan.poses),
            waypoints=(),
            cost_field=self._costmap.field,
        )

    def _staging_pose(self, dock: Pose) -> Pose:
        return dock.compose(Pose(-self._gear * self._distance, 0))

    def _turn_on_the_staging_pose(self, query: Query) -> Floats | None:
        """For a robot that is all but there. A step of millimetres would leave its gear unclear."""
        start, staging = query.start, self._staging_pose(query.goal)
        is_there = math.dist(start[:2], staging[:2]) <= _ON_THE_LINE[0]
        if query.is_waypoint or self.min_turning_radius or not is_there:
            return None
        turn = math.remainder(staging.yaw - start.yaw, math.tau)
        end = start._replace(yaw=start.yaw + turn)
        poses = np.linspace(start, end, math.ceil(abs(turn) / MAX_YAW_STEP) + 1)
        return poses if self._fits_along(poses) else None

    def _by_the_staging_poses(self, query: Query) -> list[Plan]:
        goal, cancel = query.goal, query.termination.is_over
        way_out = self._way_out(query)
        start, parts = Pose(*way_out[-1].tolist()), [self._straight_plan(way_out)]
        if query.is_waypoint:
            return [
                *parts,
                self._planner.plan_to_waypoint(start, goal, query.tolerance, None, cancel),
            ]
        staging = self._staging_pose(goal)
        approach = self._approach(staging, goal)
        if not self._fits_along(approach):
            raise GoalOccupiedError(
                f"the goal {describe(goal)} cannot be approached: the robot does not fit all along "
                f"the {self._distance:g} m of approach_distance from {describe(staging)}"
            )
        between = self._planner.plan(start, staging, 0.0, None, cancel)
        if not self.uses_heading:
            between = dataclasses.replace(between, poses=_with_turns_at_the_ends(between.poses))
        return [*parts, between, self._straight_plan(approach)]

    def _fits_along(self, poses: Floats) -> bool:
        """At its start too, where the check of a path would allow an escape."""
        return all(map(self._costmap.field.is_clear, (poses[:1], poses)))

    def _way_out(self, query: Query) -> Floats:
        """Only the start, if that is in no dock, or too far off its line to go straight."""
        start, field = query.start, self._costmap.field
        docks = [self._last_goal, self._dock_left]
        if self._is_first and self._faces_a_wall(start):
            docks = [start]
        for dock in filter(None, docks):
            if self._is_on_straight(np.array([start]), dock, *_NEAR_THE_LINE)[0]:
                left = self._distance + self._gear * dock.inverse().compose(start).x
                way_out = self._line(start, start.compose(Pose(-self._gear * left, 0)))
                if left <= _ON_THE_LINE[0]:
                    continue
                if field.is_clear(way_out):
                    self._dock_left = dock
                    return way_out
                rest = self._line(dock, self._staging_pose(dock))[-len(way_out) :]
                if dock is not start and not field.is_clear(rest):
                    raise query.no_path("something is on the straight out of the dock")
        return np.array([start])

    def _faces_a_wall(self, start: Pose) -> bool:
        ahead = self._line(start, start.compose(Pose(self._gear * _DOCKED_GAP, 0)))
        return not self._costmap.field.is_clear(ahead)

    def _is_on_straight(
        self, poses: Floats, dock: Pose, across: float, turn: float
    ) -> NDArray[np.bool_]:
        local = (poses[:, :2] @ (1, 1j) - complex(*dock[:2])) * cmath.exp(-1j * dock.yaw)
        before = -self._gear * local.real
        return (
            (np.abs(before - self._distance / 2) <= self._distance / 2 + across)
            & (np.abs(local.imag) <= across)
            & (np.cos(poses[:, 2] - dock.yaw) >= math.cos(turn))
        )

    def _approach(self, start: Pose, goal: Pose) -> Floats:
        """From a start on the goal's straight, or just beside it."""
        x, y, _ = goal.inverse().compose(start)
        merged = min(self._gear * x + abs(y) / _MERGE_SLOPE, 0)
        junction = goal.compose(Pose(self._gear * merged, 0))._replace(yaw=goal.yaw)
        if abs(y) < 1e-6 or not merged:
            return self._line(start, goal)
        return np.vstack([self._line(start, junction)[:-1], self._line(junction, goal)])

    def _line(self, start: Pose, end: Pose) -> Floats:
        """All but the first pose have the heading of `end`."""
        steps = math.ceil(math.dist(start[:2], end[:2]) / self._costmap.grid.resolution)
        poses = np.linspace(start, end, max(steps, start != end) + 1)
        poses[1:, 2] = end.yaw
        return poses

    def _straight_plan(self, poses: Floats) -> Plan:
        length = length_of(poses)
        return Plan(poses, length, length, 0, 0.0, 0.0, True, False, ())


def _with_turns_at_the_ends(poses: Floats) -> Floats:
    """So that a follower does not round the corners at the staging poses."""
    if len(poses) < 3:
        return poses
    leaving, arriving = (*poses[0, :2], poses[1, 2]), (*poses[-1, :2], poses[-2, 2])
    return np.vstack([poses[0], leaving, poses[1:-1], arriving, poses[-1]])
