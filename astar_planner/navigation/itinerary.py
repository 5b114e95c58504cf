"""Leads a `Navigator` through several goals, a few at a time."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from astar_planner.geometry import Pose, distances_along, is_near
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.planners.waypoints import Waypoint
from astar_planner.search.termination import Cancel
from astar_planner.settings import QuerySettings

# Metres. A route is planned this far ahead, and extended when so little of it is left.
_HORIZON, _LEAST_AHEAD = 15.0, 5.0
_MOST_WAYPOINTS = 50  # of one route
_AT_REST = 0.02, 0.03  # metres and radians
_SETTLING, _LONGEST_SETTLING = 2.0, 10.0  # seconds for which it stays so; or localisation wanders
_Window: TypeAlias = Callable[[Pose, float], tuple[Pose, float]]


class Aim(NamedTuple):
    """What the navigator was given. It `is_partway` if a rolling window ends before the goal."""

    via: tuple[Pose, ...]
    goal: Pose
    tolerance: float
    is_stop: bool
    is_partway: bool


class Pause(NamedTuple):
    """When the robot arrived at a stop, and when and where it last came to rest."""

    arrived_at: float
    at_rest_since: float
    place: Pose


class Itinerary:
    """So a waypoint that is blocked, or far ahead, holds up none of those before it.

    Args:
        waypoints: The last must be a stop.
        query, settings: The tolerances, the timeout and the pause at a stop.
        reached: How many of the waypoints the robot has been to already.
        pause: If it is still at the last of those.

    Attributes:
        reached, pause: Likewise, as of the last step.
        aim: None until the first step.
    """

    def __init__(
        self,
        waypoints: Sequence[Waypoint],
        query: QuerySettings,
        settings: NavigationSettings,
        reached: int = 0,
        pause: Pause | None = None,
    ) -> None:
        self.waypoints, self.reached, self.pause = waypoints, reached, pause
        self._query, self._settings = query, settings
        self.aim: Aim | None = None
        self._end = reached  # of the waypoints that the navigator has
        self._is_held = False  # to the next waypoint, as there is trouble on the way

    @property
    def is_paused(self) -> bool:
        """Whether the robot is at a stop from which it will go on."""
        return self.pause is not None

    def step(
        self,
        navigator: Navigator,
        pose: Pose,
        now: float,
        cancel: Cancel | None = None,
        within: _Window | None = None,
    ) -> None:
        """Steps the navigator. `within` brings a goal and its tolerance into a rolling window."""
        if self.pause and self._has_paused(pose, now):
            self._go_on(self._end)
        while True:  # each further turn has reached a waypoint, or has fewer to plan through
            self._aim(navigator, pose, within or (lambda goal, tolerance: (goal, tolerance)))
            navigator.step(pose, now, cancel)
            if not self._take_note(navigator, now):
                break

    def _go_on(self, reached: int) -> None:
        self.reached, self._is_held, self.pause, self.aim = reached, False, None, None

    def _aim(self, navigator: Navigator, pose: Pose, within: _Window) -> None:
        tolerance, first = self._query.tolerance, min(self.reached, len(self.waypoints) - 1)
        end = self._end
        if not self.pause and (not self.aim or self._must_extend(navigator)):
            end = self._horizon(first, pose)
        while (last := self.waypoints[end - 1]) and end > first + 1:
            ahead = (waypoint.pose for waypoint in self.waypoints[first:end])
            if all(within(each, tolerance)[0] == each for each in ahead):
                break
            end -= 1
        goal, tolerance = within(last.pose, tolerance)
        via = tuple(waypoint.pose for waypoint in self.waypoints[first : end - 1])
        is_partway = goal != last.pose
        aim = Aim(via, goal, tolerance, last.is_stop and not is_partway, is_partway)
        if not self.aim or (aim[1:], end) != (self.aim[1:], self._end):
            navigator.set_goal(goal, tolerance, self._query.timeout, via, aim.is_stop)
        self.aim, self._end = aim, end

    def _must_extend(self, navigator: Navigator) -> bool:
        if self._is_held or self.waypoints[self._end - 1].is_stop:
            return False
        is_following = navigator.state is State.FOLLOWING
        return is_following and distances_along(navigator.remaining)[-1] < _LEAST_AHEAD

    def _horizon(self, first: int, pose: Pose) -> int:
        end, metres = first, 0.0
        for waypoint in self.waypoints[first : first + _MOST_WAYPOINTS]:
            end, metres = end + 1, metres + math.dist(pose[:2], waypoint.pose[:2])
            pose = waypoint.pose
            if waypoint.is_stop or self._is_held or (metres > _HORIZON and end > first + 1):
                break
        return end

    def _take_note(self, navigator: Navigator, now: float) -> bool:
        """Counts the waypoints that have been reached. True if the navigator needs another aim."""
        assert self.aim
        if navigator.via and navigator.state in (State.LOST, State.WAITING):
            self.reached = self._end - 1 - len(navigator.via)
            self._is_held, self.aim = True, None
            return True
        self.reached = max(self.reached, self._end - 1 - len(navigator.via))
        if navigator.state is not State.ARRIVED or self.aim.is_partway:
            return False
        if not self.aim.is_stop:
            self._go_on(self._end)
            return True
        self.reached = self._end
        if self._end < len(self.waypoints) and not self.pause:
            self.pause = Pause(now, now, self.aim.goal)
        return False

    def _has_paused(self, pose: Pose, now: float) -> bool:
        """The navigator calls it arrived while the follower still has a little way to go."""
        assert self.pause
        arrived_at, since, place = self.pause
        if not is_near(pose, place, *_AT_REST) and abs(now - arrived_at) < _LONGEST_SETTLING:
            self.pause, since = Pause(arrived_at, now, pose), now
        return abs(now - since) >= max(self._settings.waypoint_pause, _SETTLING)
