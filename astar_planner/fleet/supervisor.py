"""Holds the plans to what the robots really do: it notices progress, stalls and strays."""

import math
from collections.abc import Sequence

from astar_planner.fleet._dependency_graph import DependencyGraph
from astar_planner.fleet.members import FleetSettings, Member, RobotState
from astar_planner.geometry import Pose, is_near, turn_between

_ARRIVED_YAW = 0.3  # radians; Nav2's controllers stop within 0.25
_AT_REST = 0.05, 0.1  # metres and radians
_LEAST_PROGRESS, _METRES_A_RADIAN = 0.05, 0.5
_MOST_DOUBLINGS = 4  # of the wait before a stalled robot is tried afresh


class Supervisor:
    """Owns the dependency graph, and cuts plans short when they no longer hold.

    Attributes:
        plans: After the members, it has a place for each, which marks where it has strayed to.
        now: The time of the last `observe`.
    """

    def __init__(self, members: Sequence[Member], settings: FleetSettings) -> None:
        self._members, self._settings, self.now = members, settings, 0.0
        self.radii = [
            each.robot.shape.circumscribed_radius + settings.max_deviation for each in members
        ]
        self.plans = DependencyGraph(2 * self.radii)
        self.plans.is_immobile[len(members) :] = True

    def observe(self, now: float) -> None:
        """Takes in each robot's latest pose."""
        has_jumped = not 0 <= now - self.now <= self._settings.pose_timeout
        self.now = now
        for member in self._members:
            assert member.pose
            is_silent = abs(now - member.seen_at) > self._settings.pose_timeout
            member.is_path_outdated |= member.was_silent and not is_silent  # it may have lost it
            if has_jumped or is_silent or member.is_path_outdated:
                member.at_rest = None
            member.was_silent = is_silent
            if not member.is_stopping:
                self._follow(member, member.pose)
            if member.is_stopping:
                self._wait_until_at_rest(member, member.pose)

    def should_move(self, member: Member) -> bool:
        """Whether it has been released a move, or the turn onto its goal's heading."""
        released = self.plans.points(member.index, only_released=True)
        return len(released) > 1 or member.moves_to_goal == 0

    def stop(self, member: Member) -> None:
        """It keeps what it was released until it is seen to be at rest."""
        if not member.is_stopping:
            member.is_stopping, member.is_path_outdated, member.at_rest = True, True, None
            self.plans.is_immobile[member.index] = True
            self.withdraw(member)

    def withdraw(self, *first: Member) -> None:
        """Ends their plans with what is released, and likewise each plan that they then block."""
        queue = list(first)
        for member in queue:
            self.plans.keep(member.index, 0)
            member.moves_to_goal = member.failure = None
            points = self.plans.points(member.index)
            held = points if self.plans.is_immobile[member.index] else points[-1:]
            queue += [each for each in self._near(member, held, False) if each not in queue]

    def _near(
        self, member: Member, points: list[tuple[float, float]], only_released: bool
    ) -> list[Member]:
        return [self._members[i] for i in self.plans.robots_at(member.index, points, only_released)]

    def _follow(self, member: Member, pose: Pose) -> None:
        finished = self.plans.advance(member.index, pose.x, pose.y, self._settings.max_deviation)
        if finished is None:
            self.stop(member)
            return
        if member.moves_to_goal is not None:
            member.moves_to_goal -= finished
        if self._has_arrived(member, pose):
            member.goal = member.moves_to_goal = member.failure = None
            member.trips += 1
        if finished:
            member.restarts = 0
        self._watch_for_a_stall(member, self._left_to_do(member, pose), bool(finished))

    def _has_arrived(self, member: Member, pose: Pose) -> bool:
        if not member.goal:
            return False
        if member.failure and member.failure[0] is RobotState.OFF_HEADING:
            return is_near(pose, member.goal, self._settings.max_deviation, _ARRIVED_YAW)
        return member.moves_to_goal == 0 and turn_between(pose.yaw, member.goal.yaw) <= _ARRIVED_YAW

    def _left_to_do(self, member: Member, pose: Pose) -> float:
        """Of its present move, with its turn, in metres; infinity if it has none."""
        _, *ends = self.plans.points(member.index, only_released=True)
        if ends:
            bearing = math.atan2(ends[0][1] - pose.y, ends[0][0] - pose.x)
            return math.dist(pose[:2], ends[0]) + _METRES_A_RADIAN * turn_between(pose.yaw, bearing)
        if member.goal and member.moves_to_goal == 0:
            return _METRES_A_RADIAN * turn_between(pose.yaw, member.goal.yaw)
        return math.inf

    def _watch_for_a_stall(self, member: Member, left: float, has_finished: bool) -> None:
        has_nothing_to_do = left == math.inf and not member.was_silent
        if has_finished or has_nothing_to_do or left < member.progress[1] - _LEAST_PROGRESS:
            member.progress = self.now, left
        waited = abs(self.now - member.progress[0]) / self._settings.stall_timeout
        if waited > 1 and member.moves_to_goal == 0 and not member.was_silent:
            # Its controller may ignore headings. It keeps its goal, but now makes way for others.
            member.moves_to_goal, member.failure = None, (RobotState.OFF_HEADING, self.now)
            member.progress, waited = (self.now, math.inf), 0
        is_immobile = waited > 1 or member.lacks_room
        if is_immobile != self.plans.is_immobile[member.index]:
            self.plans.is_immobile[member.index] = is_immobile
            if is_immobile:
                self.withdraw(member)
        # Its controller may have given up, or it may be held where no one could plan round it.
        if waited > 2 << min(member.restarts, _MOST_DOUBLINGS) and not member.was_silent:
            member.restarts += 1
            self.stop(member)

    def _wait_until_at_rest(self, member: Member, pose: Pose) -> None:
        mark = len(self._members) + member.index
        if member.strayed_to != pose[:2]:
            member.strayed_to = pose[:2]
            self.plans.stand(mark, pose.x, pose.y)
            for other in self._near(member, [pose[:2]], only_released=True):
                self.stop(other)
            self.withdraw(*self._near(member, [pose[:2]], only_released=False))
        if not member.at_rest or not is_near(pose, member.at_rest[1], *_AT_REST):
            member.at_rest = self.now, pose
        elif member.seen_at - member.at_rest[0] >= self._settings.stopping_time:
            self.plans.remove(mark)
            self.place(member)
            self.plans.retime(self.now)

    def place(self, member: Member) -> None:
        """Its plan starts afresh from its pose."""
        assert member.pose
        self.plans.stand(member.index, *member.pose[:2])
        self.plans.is_immobile[member.index] = member.is_stopping = False
        member.strayed_to, member.progress = None, (self.now, math.inf)
        member.lacks_room = member.robot.shape.footprint is not None  # until that is checked
        self.withdraw(member)
