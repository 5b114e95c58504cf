"""A* and IDA* over any hashable states.

`neighbours(state)` gives pairs of a next state and the step's cost. `heuristic(state)` guesses the
cost from there to a goal; if it never guesses too high, the answers are optimal.
"""

import heapq
import itertools
import math
from dataclasses import dataclass
from typing import Generic

from astar_planner.errors import NoPathError
from astar_planner.graphs.problem import Goal, Heuristic, Neighbours, Problem, State
from astar_planner.settings import checked


@dataclass(frozen=True)
class Solution(Generic[State]):
    """The states from the start to a goal, their cost, and how many states were expanded."""

    states: list[State]
    cost: float
    expanded: int


def astar(
    start: State,
    goal: Goal[State],
    neighbours: Neighbours[State],
    heuristic: Heuristic[State] | None = None,
    weight: float = 1.0,
) -> Solution[State]:
    """The cheapest way to a goal, or one that costs at most `weight` times that.

    A state that is reached again more cheaply is reopened, so the heuristic need not be consistent.

    >>> astar(1, {10, 11}, lambda n: [(n + 1, 1), (2 * n, 1)]).states
    [1, 2, 4, 5, 10]
    """
    problem, g_share = Problem(goal, neighbours, heuristic), 1 / checked("weight", weight)
    g: dict[State, float] = {start: 0}
    came_by: dict[State, tuple[State, float]] = {}
    tickets = itertools.count()  # so that states are never compared
    queue: list[tuple[float, float, int, State]] = [(0, 0, next(tickets), start)]
    expanded = 0
    while queue:
        _, minus_g, _, state = heapq.heappop(queue)  # ties go to the larger g
        if -minus_g > g[state]:
            continue
        if problem.is_goal(state):
            return _traced(state, came_by, expanded)
        expanded += 1
        for other, cost in problem.steps_from(state):
            through = g[state] + cost
            if through < g.get(other, math.inf) and (h := problem.h(other)) < math.inf:
                g[other], came_by[other] = through, (state, cost)
                heapq.heappush(queue, (through * g_share + h, -through, next(tickets), other))
    raise no_way_from(start)


def ida_star(
    start: State,
    goal: Goal[State],
    neighbours: Neighbours[State],
    heuristic: Heuristic[State] | None = None,
) -> Solution[State]:
    """The cheapest way to a goal, with memory for only one path (Korf, 1985).

    It searches depth first, again and again, each time as far as the least f that it last cut off.
    So it suits costs with few distinct sums, and spaces with few ways to each state.

    >>> ida_star(1, 10, lambda n: [(n + 1, 1), (2 * n, 1)]).cost
    4
    """
    problem = Problem(goal, neighbours, heuristic)
    if problem.is_goal(start):
        return Solution([start], 0, 0)
    threshold, expanded = problem.h(start), 0
    while threshold < math.inf:
        path: dict[State, float] = {start: 0}  # with each state's g, in order
        untried, least_cut = [(problem.steps_from(start), path[start])], math.inf
        expanded += 1
        while untried:
            steps, g = untried[-1]
            for state, cost in steps:
                if state in path:
                    continue
                if (f := g + cost + problem.h(state)) > threshold:
                    least_cut = min(least_cut, f)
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
        threshold = least_cut
    raise no_way_from(start)


def no_way_from(start: object) -> NoPathError:
    """For a search that has tried everything."""
    return NoPathError(f"no way leads from {start!r} to a goal")


def _traced(
    goal: State, came_by: dict[State, tuple[State, float]], expanded: int
) -> Solution[State]:
    """The cost is summed afresh: with a weight, a state can get cheaper once it is passed."""
    states, costs = [goal], []
    while states[-1] in came_by:
        state, cost = came_by[states[-1]]
        states.append(state)
        costs.append(cost)
    return Solution(states[::-1], sum(reversed(costs)), expanded)
