"""One path through several poses, which the robot passes without stopping unless it is asked to."""

import cmath
import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from astar_planner.errors import GoalOccupiedError, NoPathError, PlanningError, SearchLimitError
from astar_planner.geometry import Floats, Pose, Velocity, as_pose, distances_along
from astar_planner.planners._polyline import length_of
from astar_planner.planners.grid.bends import with_round_joint
from astar_planner.planners.planner import Plan, Planner, joined_plans
from astar_planner.search.termination import TerminationCondition

MAX_WAYPOINTS = 10_000
_NO_WAY = NoPathError, GoalOccupiedError, SearchLimitError
_OTHER_HEADINGS = np.radians([0, 45, -45, 90, -90, 135, -135, 180]).tolist()
_SEARCHES_FOR_A_HEADING = 3
_BEARING_DISTANCE = 1.5  # metres along the path, at which its direction to each side is taken
_HAIRPIN = math.radians(150)


class Waypoint(NamedTuple):
    """A pose to pass, or to stop at: on its heading, if it `has_yaw`."""

    pose: Pose
    is_stop: bool
    has_yaw: bool = True


def check_waypoint_count(count: int) -> None:
    """Refuses too many."""
    if count > MAX_WAYPOINTS:
        raise ValueError(f"it has {count:,} goals, and the limit is {MAX_WAYPOINTS:,}")


def waypoints_of(goals: Sequence[Iterable[float]], stop_at_all: bool) -> list[Waypoint]:
    """The last is a stop, and so is a pose that is given twice in a row."""
    waypoints: list[Waypoint] = []
    check_waypoint_count(len(goals))
    for number, goal in enumerate(goals, start=1):
        pose = as_pose(goal, f"goal {number}")
        if waypoints and waypoints[-1].pose == pose:
            waypoints[-1] = Waypoint(pose, True)
        else:
            waypoints.append(Waypoint(pose, stop_at_all))
    if not waypoints:
        raise ValueError("there must be at least one goal")
    return [*waypoints[:-1], Waypoint(waypoints[-1].pose, True)]


class WaypointSearch:
    """Serves one query. Each leg starts where the one before has ended."""

    def __init__(
        self,
        planner: Planner,
        waypoints: Sequence[Waypoint],
        tolerance: float,
        termination: TerminationCondition,
    ) -> None:
        self._planner, self._waypoints = planner, waypoints
        self._tolerance, self._termination = tolerance, termination

    def run(self, start: Pose) -> Plan:
        """Its `waypoints` are the indices of all but the last."""
        planner = self._planner
        with planner.costmap.read_lock(self._termination.check):
            places = np.array([start, *(waypoint.pose for waypoint in self._waypoints)])
            legs = self._legs(start, np.stack([places[:-1], places[1:]], axis=1))
            if planner.uses_heading and any(map(_is_free, self._waypoints)):
                # Only now is it known in which direction the way leads past each waypoint.
                with suppress(*_NO_WAY):
                    again = self._legs(start, [leg.poses for leg in legs])
                    legs = min(legs, again, key=_rank)
            plan = joined_plans(legs, planner.costmap.field)
            if not planner.uses_heading:
                plan = self._with_round_joints(plan)
            field, seconds = planner.costmap.field, self._termination.seconds
            return planner.timed(dataclasses.replace(plan, seconds=seconds, cost_field=field))

    def _legs(self, start: Pose, guides: Sequence[Floats] | Floats) -> list[Plan]:
        """`guides` are the legs, as far as they are known."""
        legs: list[Plan] = []
        others: Iterator[Plan] = iter(())  # to the last waypoint, at other headings
        for index, waypoint in enumerate(self._waypoints):
            onward = guides[index + 1] if index + 1 < len(guides) else guides[index][-1:]
            yaw = _passing_heading(guides[index], onward)
            while True:
                options = self._legs_to(Pose(*legs[-1].poses[-1]) if legs else start, waypoint, yaw)
                try:
                    legs.append(next(options))
                    break
                except _NO_WAY:  # a car may have come to the last one facing a wall
                    if not (self._planner.min_turning_radius and (other := next(others, None))):
                        raise
                    legs[-1] = other
            others = options
        return legs

    def _legs_to(self, start: Pose, waypoint: Waypoint, yaw: float) -> Iterator[Plan]:
        """One for each heading that can be reached, the best first. If none can, it raises."""
        plan = self._planner.plan if waypoint.is_stop else self._planner.plan_to_waypoint
        failures: list[PlanningError] = []
        has_found = False
        for pose in self._poses_at(waypoint, yaw):
            try:
                yield plan(start, pose, self._tolerance, None, self._termination.is_over)
                has_found = True
            except _NO_WAY as error:
                failures.append(error)
            if len(failures) == _SEARCHES_FOR_A_HEADING:
                break
        if not has_found:
            raise failures[0]

    def _poses_at(self, waypoint: Waypoint, yaw: float) -> list[Pose]:
        """If its heading is free, those at which the robot fits, the best first."""
        pose, planner = waypoint.pose, self._planner
        if not planner.uses_heading:
            return [pose if waypoint.is_stop and waypoint.has_yaw else pose._replace(yaw=yaw)]
        turned = (
            pose._replace(yaw=math.remainder(yaw + turn, math.tau))
            for turn in (_OTHER_HEADINGS if _is_free(waypoint) else ())
        )
        fitting = [each for each in turned if planner.costmap.is_path_valid([each])]
        return sorted(fitting, key=self._is_dead_end) or [pose]

    def _is_dead_end(self, pose: Pose) -> bool:
        """Whether a car could drive on neither straight ahead nor at full lock."""
        radius, costmap = self._planner.min_turning_radius, self._planner.costmap
        if not radius:
            return False
        ways = (
            [pose.after(Velocity(radius, side), seconds) for seconds in np.linspace(0, 1.5, 8)]
            for side in (0, 1, -1)
        )
        return not any(map(costmap.is_path_valid, ways))

    def _with_round_joints(self, plan: Plan) -> Plan:
        ends = [0, *plan.waypoints, len(plan.poses) - 1]
        pieces, open_leg, indices = [], plan.poses[: ends[1] + 1], [0]
        for waypoint, first, last in zip(self._waypoints, ends[1:-1], ends[2:], strict=False):
            joint, both = len(open_leg) - 1, np.vstack([open_leg, plan.poses[first + 1 : last + 1]])
            if not waypoint.is_stop and 0 < joint < len(both) - 1:
                both, joint = self._passing(both, joint)
            pieces.append(both[:joint])
            indices.append(indices[-1] + joint)
            open_leg = both[joint:]
        poses = np.vstack([*pieces, open_leg])
        return dataclasses.replace(
            plan,
            poses=poses,
            length=length_of(poses),
            cusps=tuple(_moved(cusp, plan.poses, poses) for cusp in plan.cusps),
            waypoints=tuple(indices[1:]),
        )

    def _passing(self, poses: Floats, joint: int) -> tuple[Floats, int]:
        facing = poses.copy()
        dx, dy = poses[joint + 1, :2] - poses[joint, :2]
        facing[joint, 2] = math.atan2(dy, dx)
        if not self._planner.costmap.field.is_clear(facing):
            return poses, joint
        rounded = with_round_joint(self._planner, facing, joint, must_pass=True)
        return rounded, _moved(joint, poses, rounded)


def _is_free(waypoint: Waypoint) -> bool:
    """Whether any heading will do. A yaw of exactly 0 is most likely one that was left out."""
    return not (waypoint.has_yaw and (waypoint.is_stop or waypoint.pose.yaw))


def _rank(legs: Sequence[Plan]) -> tuple[int, float]:
    return sum(not leg.reached_goal for leg in legs), sum(leg.cost for leg in legs)


def _moved(index: int, before: Floats, after: Floats) -> int:
    """Where a pose of a path has gone, when poses have been added or taken out."""
    offsets = np.hypot(*(after[:, :2] - before[index, :2]).T)
    same = np.flatnonzero(offsets <= offsets.min() + 1e-9)
    return int(same[np.abs(same - index).argmin()])


def _passing_heading(arriving: Floats, leaving: Floats) -> float:
    """Halfway between the directions in which one path ends and the next begins."""
    inwards, outwards = -_bearing(arriving[::-1]), _bearing(leaving)
    is_hairpin = abs(cmath.phase(outwards * inwards.conjugate())) > _HAIRPIN
    return cmath.phase(inwards if is_hairpin else inwards + outwards)


def _bearing(poses: Floats) -> complex:
    """Of unit length, or 0 for a path that stays where it is."""
    ahead = min(int(np.searchsorted(distances_along(poses), _BEARING_DISTANCE)), len(poses) - 1)
    offset = complex(*(poses[ahead, :2] - poses[0, :2]))
    return offset / abs(offset) if offset else 0j
