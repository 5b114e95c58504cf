"""Finds the states at which a heuristic is not admissible or not consistent."""

import heapq
from dataclasses import dataclass
from typing import Generic

from astar_planner.errors import SearchLimitError
from astar_planner.graphs.problem import GoalCondition, Heuristic, Neighbours, SearchProblem, StateT

_ROUNDING = 1 + 1e-9


@dataclass(frozen=True)
class HeuristicReport(Generic[StateT]):
    """Both are empty for a heuristic that is admissible and consistent.

    Attributes:
        overestimates: For each state where it is too high: its estimate, and the true cost.
        inconsistencies: For each step over which it falls by more than the step costs: that fall,
            and the cost.
    """

    overestimates: dict[StateT, tuple[float, float]]
    inconsistencies: dict[tuple[StateT, StateT], tuple[float, float]]


def check_heuristic(
    start: StateT,
    goal: GoalCondition[StateT],
    neighbours: Neighbours[StateT],
    heuristic: Heuristic[StateT],
    max_states: int = 1_000_000,
) -> HeuristicReport[StateT]:
    """Checks every state reachable from `start`. Raises SearchLimitError beyond `max_states`.

    >>> steps = {"a": [("b", 1)], "b": [("c", 1)], "c": []}
    >>> check_heuristic("a", "c", steps.get, {"a": 3, "b": 1, "c": 0}.get)
    HeuristicReport(overestimates={'a': (3, 2)}, inconsistencies={('a', 'b'): (2, 1)})
    """
    problem = SearchProblem(goal, neighbours, heuristic)
    states, numbers = [start], {start: 0}
    predecessors: list[list[tuple[int, float]]] = [[]]
    for number, state in enumerate(states):  # which grows meanwhile
        for other, cost in problem.steps_from(state):
            if numbers.setdefault(other, len(states)) == len(states):
                if len(states) >= max_states:
                    raise SearchLimitError(f"there are more than max_states, {max_states:,}")
                states.append(other)
                predecessors.append([])
            predecessors[numbers[other]].append((number, cost))

    h = [problem.h(state) for state in states]
    true = _costs_to([n for n, state in enumerate(states) if problem.is_goal(state)], predecessors)
    return HeuristicReport(
        {states[n]: (h[n], cost) for n, cost in sorted(true.items()) if h[n] > cost * _ROUNDING},
        {
            (states[tail], states[head]): (h[tail] - h[head], cost)
            for head, steps in enumerate(predecessors)
            for tail, cost in steps
            if h[tail] > (cost + h[head]) * _ROUNDING
        },
    )


def _costs_to(goals: list[int], predecessors: list[list[tuple[int, float]]]) -> dict[int, float]:
    """Each state's true cost to a goal, by Dijkstra's algorithm from the goals."""
    settled: dict[int, float] = {}
    queue: list[tuple[float, int]] = [(0, goal) for goal in goals]
    while queue:
        cost, head = heapq.heappop(queue)
        if head not in settled:
            settled[head] = cost
            for tail, step in predecessors[head]:
                heapq.heappush(queue, (cost + step, tail))
    return settled
