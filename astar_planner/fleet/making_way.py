"""Plans one robot's trip, and first the moves by which those that stand in its way make room."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from astar_planner.fleet._dependency_graph import DependencyGraph
from astar_planner.fleet._route_search import RouteSearch
from astar_planner.fleet.members import Member, RobotState
from astar_planner.fleet.roadmap import Roadmap
from astar_planner.geometry import Floats

_PENALTY = 3.0  # metres of detour, for each edge on which a robot would have to make way
# Of clearing one route. In a corridor, two robots back away a little in each, until there is a bay.
_ROUNDS, _ROUNDS_TO_MAKE_WAY = 60, 3
_DEPTH = 6  # of robots that make way for one that makes way
_MOST_SEARCHES = 300


class _Claim(NamedTuple):
    """A route that others must leave free."""

    owner: int
    points: Floats


class TripPlanner:
    """Serves one trip. Each robot's new moves follow those that it has.

    Args:
        roadmaps, radii: For each member.
        now: The time for which `plans` was last timed.
    """

    def __init__(
        self,
        plans: DependencyGraph,
        members: Sequence[Member],
        roadmaps: Sequence[Roadmap],
        radii: Sequence[float],
        now: float,
    ) -> None:
        self._plans, self._members, self._roadmaps = plans, members, roadmaps
        self._radii, self._now, self._searches = radii, now, 0
        self._added: list[tuple[int, int]] = []  # robots, and how many moves each had before

    def plan(self, robot: int, goal: tuple[float, float]) -> RobotState | None:
        """None if its plan now ends on the goal. Otherwise, why not; no plan has then changed."""
        if math.dist(self._plans.points(robot)[-1], goal) < 1e-5:
            return None
        with self._roadmaps[robot].joining(goal, is_start=False) as target:
            if self._move(robot, target, [], _DEPTH):
                return None
            self._searches = 0
            if not (outcome := self._step(robot, target, [], _PENALTY)):
                return RobotState.NO_ROUTE
        return RobotState.BOXED_IN if outcome[1] else None

    def _move(self, robot: int, target: int | None, claims: list[_Claim], depth: int) -> bool:
        """To the target or, with none, off the claims. If it fails, all that it did is undone."""
        mark = len(self._added)
        rounds = _ROUNDS_TO_MAKE_WAY if target is None else _ROUNDS
        for _ in range(rounds if depth else 0):
            if (outcome := self._step(robot, target, claims, _PENALTY)) is None:
                break
            route, in_the_way = outcome
            if not in_the_way:
                return True
            wider = [*claims, _Claim(robot, route)]
            # Those that can leave by themselves go first, which may free the rest.
            stuck = [other for other in in_the_way[::-1] if not self._move(other, None, wider, 0)]
            if not all(self._move(other, None, wider, depth - 1) for other in stuck):
                break
        else:
            if outcome := self._step(robot, target, claims, math.inf):
                return not outcome[1]
        self._undo(mark)
        outcome = self._step(robot, target, claims, math.inf) if depth else None
        return bool(outcome and not outcome[1])

    def _step(
        self, robot: int, target: int | None, claims: list[_Claim], penalty: float
    ) -> tuple[Floats, list[int]] | None:
        """Its shortest route and the robots on it. If there are none, it gets those moves."""
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            return None
        roadmap, points = self._roadmaps[robot], self._plans.points(robot)
        with roadmap.joining(points[-1], is_start=True) as start:
            search = RouteSearch(self._plans, roadmap.graph, robot)
            targets = self._places_off(claims, robot) if target is None else [target]
            search.spread_from(np.array(targets, np.int64), penalty)
            if (found := search.route_from(start)) is None or found[1]:
                return found
            _, speed, turn_rate = self._members[robot].robot
            if (moves := search.timed_route_from(start, self._now, speed, turn_rate)) is None:
                return None
        if len(moves):
            self._added.append((robot, len(points) - 1))
            self._plans.extend(robot, moves)
        return found

    def _places_off(self, claims: list[_Claim], robot: int) -> list[int]:
        graph = self._roadmaps[robot].graph
        is_free = np.ones(graph.node_count, bool)
        for owner, points in claims:
            if owner != robot:
                is_free &= graph.is_clear_of(points, self._radii[owner] + self._radii[robot])
        places: list[int] = np.flatnonzero(is_free).tolist()
        return places

    def _undo(self, mark: int) -> None:
        while len(self._added) > mark:
            self._plans.keep(*self._added.pop())
