"""Finds the optimum for a few robots, by A* with operator decomposition (Standley, 2010).

Planning robots one after another misses solutions in which each must give way to the other.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.fleet.mapf._instance import Instance
from astar_planner.fleet.mapf.problem import MapfProblem
from astar_planner.graphs.route_graph import Indices

MOST_ROBOTS = 8
_MOST_STATES = 200_000
_BYTES_PER_STATE = 600


class _JointState(NamedTuple):
    """Part of a step, in which the robots move in turn."""

    before: tuple[int, ...]  # each robot's vertex when the step began
    after: tuple[int, ...]  # those of the robots that have had their turn
    parked: int  # a bit for each robot that will never leave its goal again, and so costs no more


class ExactSearch:
    """Looks for a solution that is cheaper than a known one.

    Attributes:
        is_finished: The optimum is known: `better`, or if that is None, the known solution.
        better: The vertices, (steps, robots).
    """

    def __init__(self, problem: MapfProblem, instance: Instance, allowance: int) -> None:
        self.is_finished = False
        self.better: Indices | None = None
        self._edges, self._goals = problem.outgoing, tuple(problem.goals.tolist())
        self._tables, self._unreachable = instance.tables, instance.unreachable
        self._most_states = min(_MOST_STATES, allowance // _BYTES_PER_STATE)
        start = _JointState(tuple(problem.starts.tolist()), (), 0)
        heuristic = sum(self._tables.item(*pair) for pair in enumerate(start.before))
        self._open = [(heuristic, heuristic, start)]
        self._reached: dict[_JointState, tuple[int, _JointState | None]] = {start: (0, None)}

    def advance(self, expansions: int, known_cost: int) -> bool:
        """False once it has finished, or has given up for want of memory."""
        for _ in range(expansions):
            if not self._open or self._open[0][0] >= known_cost:
                self.is_finished = True
                return False
            estimate, heuristic, state = heapq.heappop(self._open)
            if not state.after and state.before == self._goals:
                self.is_finished, self.better = True, self._trace(state)
                return False
            if estimate - heuristic > self._reached[state][0]:
                continue
            for successor, step_cost, progress in self._successors(state):
                cost, left = estimate - heuristic + step_cost, heuristic - progress
                if cost < self._reached.get(successor, (known_cost - left,))[0]:
                    self._reached[successor] = cost, state
                    heapq.heappush(self._open, (cost + left, left, successor))
        return len(self._reached) < self._most_states

    def _successors(self, state: _JointState) -> Iterator[tuple[_JointState, int, int]]:
        """Each with its cost, and by how much it brings the robot nearer to its goal."""
        before, after, parked = state
        robot = len(after)
        here = before[robot]
        if here == self._goals[robot] and here not in after:
            yield _moved(state, here, parked | 1 << robot), 0, 0
        if parked >> robot & 1:
            return
        for vertex in (here, *self._edges.of(here)):
            heuristic = self._tables.item(robot, vertex)
            is_swap = here in after and before[after.index(here)] == vertex
            if vertex not in after and not is_swap and heuristic != self._unreachable:
                yield _moved(state, vertex, parked), 1, self._tables.item(robot, here) - heuristic

    def _trace(self, state: _JointState | None) -> Indices:
        configurations = []
        while state:
            if not state.after:
                configurations.append(state.before)
            state = self._reached[state][1]
        return np.array(configurations[::-1], np.int32)


def _moved(state: _JointState, vertex: int, parked: int) -> _JointState:
    after = (*state.after, vertex)
    if len(after) == len(state.before):
        return _JointState(after, (), parked)
    return _JointState(state.before, after, parked)
