"""Works out each robot's distance to its goal from everywhere, which guides every search."""

from itertools import count

import numpy as np

from astar_planner.errors import NoPathError, SearchLimitError
from astar_planner.fleet.mapf._instance import Instance
from astar_planner.fleet.mapf.problem import BYTES_PER_VERTEX, MapfProblem
from astar_planner.fleet.mapf.threads import run_on_two_cores
from astar_planner.graphs.route_graph import Indices
from astar_planner.search.termination import TerminationCondition

_VERTICES_PER_SLICE = 1 << 17  # about a millisecond


def with_distances(
    problem: MapfProblem, memory_limit: int, termination: TerminationCondition
) -> Instance:
    """The tables take 16 bits an entry, unless some distance needs more."""
    try:
        return _filled(problem, memory_limit, termination, is_wide=False)
    except OverflowError:
        pass  # leaving the handler frees the narrow tables
    return _filled(problem, memory_limit, termination, is_wide=True)


def shortest_costs(problem: MapfProblem, instance: Instance) -> Indices:
    """Each robot's cost if it were alone. Raises NoPathError if one has no way to its goal."""
    costs = instance.tables[np.arange(instance.robots), problem.starts].astype(np.int32)
    if costs.max() == instance.unreachable:
        robot = int(costs.argmax())
        start, goal = (problem.name_of(ends[robot]) for ends in (problem.starts, problem.goals))
        raise NoPathError(f"robot {robot} has no way from {start} to its goal, {goal}")
    return costs


def spare_bytes(instance: Instance, memory_limit: int) -> int:
    """What the graph and the tables leave for the searches."""
    return memory_limit - instance.tables.nbytes - BYTES_PER_VERTEX * instance.vertices


def _filled(
    problem: MapfProblem, memory_limit: int, termination: TerminationCondition, is_wide: bool
) -> Instance:
    robots, vertices = len(problem.starts), len(problem.outgoing.first) - 1
    needed = vertices * (robots * (4 if is_wide else 2) + BYTES_PER_VERTEX)
    if needed > memory_limit:
        raise SearchLimitError(
            f"the distances of {robots:,} robots from {vertices:,} places need "
            f"{needed / 1e6:,g} MB, and the memory limit is {memory_limit / 1e6:,g} MB"
        )
    instance = Instance(problem.outgoing, problem.incoming, problem.starts, problem.goals, is_wide)
    batch = max(_VERTICES_PER_SLICE // vertices, 1)
    if robots <= batch:
        instance.fill_tables(0, robots)
        return instance
    firsts = count(0, batch)

    def fill_some() -> bool:
        first = next(firsts)
        instance.fill_tables(first, first + batch)
        return first + batch < robots

    run_on_two_cores(fill_some, fill_some, termination.is_over)
    return instance
