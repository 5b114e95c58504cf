"""`solve`: a first solution as soon as possible, and then better ones until the time limit."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from astar_planner.errors import PlanningTimeoutError
from astar_planner.fleet.mapf.distances import shortest_costs, spare_bytes, with_distances
from astar_planner.fleet.mapf.first_solution import first_solution
from astar_planner.fleet.mapf.improvement import improve
from astar_planner.fleet.mapf.problem import pose_problem
from astar_planner.fleet.mapf.solution import MapfSolution, costs_of
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.search.termination import Cancel, TerminationCondition
from astar_planner.settings import SEED, Rule, Settings

TIME_LIMIT = Rule("Time in which to improve the solution", float, limits=(0, 1e5), unit="s")
_MEMORY_LIMIT = Rule("Most memory to use", int, limits=(1, 2**36), unit="bytes")


def solve(
    grid: GridMap | RouteGraph,
    starts: Iterable[Any],
    goals: Iterable[Any],
    time_limit: float = 10.0,
    *,
    timeout: float | None = None,
    cancel: Cancel | None = None,
    seed: int = 0,
    memory_limit: int = 1_800_000_000,
) -> MapfSolution:
    """Paths on which no two robots share a place or swap places, with a low sum of costs.

    Args:
        grid: A map, whose free cells are 4-connected, or a graph. Each move takes one step.
        starts, goals: For each robot, a (column, row) or a node's id.
        time_limit: Seconds from the call until it stops improving; 0 stops at the first solution.
        timeout: Seconds that the whole call may take. If left out, 30 more than `time_limit`.
        cancel: An event or a function that ends the call with a PlanningCancelledError.
        seed: With a `time_limit` of 0, the same seed gives the same solution.
        memory_limit: In bytes, for the distance tables and the searches.

    Raises:
        ValueError: An argument is malformed, or two robots share a start or a goal.
        OutsideMapError, StartOccupiedError, GoalOccupiedError: A cell cannot be used.
        NoPathError: It is proven that there is no solution.
        PlanningTimeoutError, SearchLimitError: Time or memory ran out before the first solution.

    >>> corridor_with_bay = GridMap([[0, 0, 0], [100, 0, 100]])
    >>> solution = solve(corridor_with_bay, [(0, 0), (2, 0)], [(2, 0), (0, 0)])
    >>> solution.cells.shape, solution.sum_of_costs, solution.is_optimal
    ((5, 2, 2), 7, True)
    """
    time_limit, seed = TIME_LIMIT.check("time_limit", time_limit), SEED.check("seed", seed)
    memory_limit = _MEMORY_LIMIT.check("memory_limit", memory_limit)
    timeout = time_limit + Settings.timeout if timeout is None else timeout
    termination = TerminationCondition(timeout, cancel)
    problem = pose_problem(grid, starts, goals, memory_limit)
    termination.check()
    if not len(problem.starts):
        return MapfSolution(np.empty((1, 0), np.int32), problem.places, 0, True, 0, 0.0, 0.0)

    instance = with_distances(problem, memory_limit, termination)
    shortest = shortest_costs(problem, instance)
    # The rest is for the solution itself, which is held in several forms.
    allowance = spare_bytes(instance, memory_limit) * 2 // 3
    vertices = first_solution(problem, instance, seed, allowance, termination)
    first_seconds = termination.seconds
    first_cost, lower_bound = int(costs_of(vertices).sum()), int(shortest.sum())

    def should_stop() -> bool:
        try:
            return termination.is_over() or termination.seconds >= time_limit
        except PlanningTimeoutError:
            return True

    is_optimal = first_cost == lower_bound
    if not is_optimal and not should_stop():
        vertices, is_optimal = improve(
            problem,
            instance,
            vertices,
            shortest,
            seed=seed,
            allowance=allowance,
            should_stop=should_stop,
        )
    return MapfSolution(
        vertices,
        problem.places,
        lower_bound,
        is_optimal,
        first_cost,
        first_seconds,
        termination.seconds,
    )
