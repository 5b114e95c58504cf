"""A* and IDA* over any hashable states.

`neighbours(state)` gives pairs of a next state and the step's cost. `heuristic(state)` estimates
the cost from there to a goal; if it never overestimates, the answers are optimal.
"""

import heapq
import itertools
import math
from dataclasses import dataclass
from typing import Generic

from astar_planner.errors import NoPathError
from astar_planner.graphs.problem import GoalCondition, Heuristic, Neighbours, SearchProblem, StateT
from astar_planner.settings import checked


@dataclass(frozen=True)
class Solution(Generic[StateT]):
    """The states from the start to a goal, their cost, and how many states were expanded."""

    states: list[StateT]
    cost: float
    expanded: int


def astar(
    start: StateT,
    goal: GoalCondition[StateT],
    neighbours: Neighbours[StateT],
    heuristic: Heuristic[StateT] | None = None,
    weight: float = 1.0,
) -> Solution[StateT]:
    """The cheapest path to a goal, or one that costs at most `weight` times that.

    A state that is reached again more cheaply is reopened, so the heuristic need not be consistent.

    >>> astar(1, {10, 11}, lambda n: [(n + 1, 1), (2 * n, 1)]).states
    [1, 2, 4, 5, 10]
    """
    problem, g_share = SearchProblem(goal, neighbours, heuristic), 1 / checked("weight", weight)
    g: dict[StateT, float] = {start: 0}
    parents: dict[StateT, tuple[StateT, float]] = {}
    tie_breakers = itertools.count()  # so that states are never compared
    queue: list[tuple[float, float, int, StateT]] = [(0, 0, next(tie_breakers), start)]
    expanded = 0
    while queue:
        _, minus_g, _, state = heapq.heappop(queue)  # ties go to the larger g
        if -minus_g > g[state]:
            continue
        if problem.is_goal(state):
            return _trace_back(state, parents, expanded)
        expanded += 1
        for other, cost in problem.steps_from(state):
            through = g[state] + cost
            if through < g.get(other, math.inf) and (h := problem.h(other)) < math.inf:
                g[other], parents[other] = through, (state, cost)
                heapq.heappush(queue, (through * g_share + h, -through, next(tie_breakers), other))
    raise no_path_from(start)


def ida_star(
    start: StateT,
    goal: GoalCondition[StateT],
    neighbours: Neighbours[StateT],
    heuristic: Heuristic[StateT] | None = None,
) -> Solution[StateT]:
    """The cheapest path to a goal, with memory for only one path (Korf, 1985).

    It searches depth first, again and again, raising the threshold to the least f that exceeded it.
    So it suits costs with few distinct sums, and spaces with few paths to each state.

    >>> ida_star(1, 10, lambda n: [(n + 1, 1), (2 * n, 1)]).cost
    4
    """
    problem = SearchProblem(goal, neighbours, heuristic)
    if problem.is_goal(start):
        return Solution([start], 0, 0)
    threshold, expanded = problem.h(start), 0
    while threshold < math.inf:
        path: dict[StateT, float] = {start: 0}  # with each state's g, in order
        untried, next_threshold = [(problem.steps_from(start), path[start])], math.inf
        expanded += 1
        while untried:
            steps, g = untried[-1]
            for state, cost in steps:
                if state in path:
                    continue
                if (f := g + cost + problem.h(state)) > threshold:
                    next_threshold = min(next_threshold, f)
                    continue
                path[state] = g + cost
                if problem.is_goal(state):
                    return Solution(list(path), g + cost, expanded)
                untried.append((problem.steps_from(state), g + cost))
                expanded += 1
                break
            else:
                untried.pop()
                path.popitem()
        threshold = next_threshold
    raise no_path_from(start)


def no_path_from(start: object) -> NoPathError:
    """The error of a search that has exhausted the state space."""
    return NoPathError(f"no path leads from {start!r} to a goal")


def _trace_back(
    goal: StateT, parents: dict[StateT, tuple[StateT, float]], expanded: int
) -> Solution[StateT]:
    """The cost is summed afresh: with a weight, a state can get cheaper after expansion."""
    states, costs = [goal], []
    while states[-1] in parents:
        state, cost = parents[states[-1]]
        states.append(state)
        costs.append(cost)
    return Solution(states[::-1], sum(reversed(costs)), expanded)
