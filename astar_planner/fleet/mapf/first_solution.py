"""Runs LaCAM to its first solution, or says which robots stand in the way of one."""

from contextlib import suppress

import numpy as np

from astar_planner.errors import NoPathError, PlanningTimeoutError, SearchLimitError
from astar_planner.fleet.mapf._instance import Instance
from astar_planner.fleet.mapf._lacam import Lacam
from astar_planner.fleet.mapf.distances import shortest_costs, spare_bytes, with_distances
from astar_planner.fleet.mapf.problem import MapfProblem
from astar_planner.graphs.route_graph import Indices
from astar_planner.search.termination import TerminationCondition

_MOVES_PER_SLICE = 20_000  # a millisecond or two
_SLICES_BEFORE_DOUBT = 16
_MOST_IN_GROUP = 16  # with more, a search would seldom come to its end
_ROBOTS_NAMED = 5


def first_solution(
    problem: MapfProblem,
    instance: Instance,
    seed: int,
    allowance: int,
    termination: TerminationCondition,
) -> Indices:
    """The vertices, (steps, robots)."""
    search = _start(problem, instance, seed, allowance * 3 // 4)
    slices = _SLICES_BEFORE_DOUBT
    try:
        while _advance(search, instance, slices, termination):
            # To prove that two robots in a closed corridor cannot pass, the whole search would
            # have to try every configuration of all the others too.
            if group := _closed_group(problem, instance, search.stragglers()):
                _refute(problem, group, slices, allowance // 4, termination)
            slices *= 2
    except (PlanningTimeoutError, SearchLimitError) as error:
        raise type(error)(f"{error}; {_at_best(search.stragglers())}") from None
    if stragglers := search.stragglers():
        raise _no_solution(stragglers)
    return search.configurations()


def _start(problem: MapfProblem, instance: Instance, seed: int, allowance: int) -> Lacam:
    by_distance = np.argsort(-shortest_costs(problem, instance), kind="stable")
    return Lacam(instance, by_distance.astype(np.int32), seed, allowance)


def _advance(
    search: Lacam, instance: Instance, slices: int, termination: TerminationCondition
) -> bool:
    """False once the search has ended."""
    for _ in range(slices):
        if not search.advance(_MOVES_PER_SLICE // instance.robots + 1):
            return False
        termination.check()
    return True


def _closed_group(problem: MapfProblem, instance: Instance, stragglers: list[int]) -> list[int]:
    """A few robots that share a straggler's part of the graph, if the others are elsewhere."""
    for straggler in stragglers[:_MOST_IN_GROUP]:
        is_near = instance.tables[:, problem.starts[straggler]] != instance.unreachable
        if 1 < is_near.sum() <= min(_MOST_IN_GROUP, instance.robots - 1):
            return [int(robot) for robot in np.flatnonzero(is_near)]
    return []


def _refute(
    problem: MapfProblem,
    group: list[int],
    slices: int,
    allowance: int,
    termination: TerminationCondition,
) -> None:
    """Raises NoPathError if those robots prove to have no solution even on their own."""
    part = problem._replace(starts=problem.starts[group], goals=problem.goals[group])
    with suppress(SearchLimitError):
        instance = with_distances(part, allowance, termination)
        search = _start(part, instance, 0, spare_bytes(instance, allowance))
        if not _advance(search, instance, slices, termination) and search.stragglers():
            raise _no_solution([group[index] for index in search.stragglers()])


def _no_solution(stragglers: list[int]) -> NoPathError:
    return NoPathError(f"the robots cannot get past each other; {_at_best(stragglers)}")


def _at_best(stragglers: list[int]) -> str:
    if len(stragglers) == 1:
        return f"at best, robot {stragglers[0]} is kept from its goal"
    *names, last = map(str, stragglers[:_ROBOTS_NAMED])
    if unnamed := len(stragglers[_ROBOTS_NAMED:]):
        names, last = [*names, last], f"{unnamed:,} more"
    return f"at best, robots {', '.join(names)} and {last} are kept from their goals"
