"""Lowers a solution's sum of costs for as long as there is time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from astar_planner.errors import SearchLimitError
from astar_planner.fleet.mapf import exact
from astar_planner.fleet.mapf._instance import Instance
from astar_planner.fleet.mapf._lns import Incumbent, LnsWorker
from astar_planner.fleet.mapf.problem import MapfProblem
from astar_planner.fleet.mapf.solution import costs_of
from astar_planner.fleet.mapf.threads import run_on_two_cores
from astar_planner.graphs.route_graph import Indices

# Each takes a millisecond or two.
_LNS_SLICE = 20_000
_EXACT_SLICE = 100


def improve(
    problem: MapfProblem,
    instance: Instance,
    first: Indices,
    shortest: Indices,
    *,
    seed: int,
    allowance: int,
    should_stop: Callable[[], bool],
) -> tuple[Indices, bool]:
    """The best vertices found, (steps, robots), and whether they are proven optimal."""
    lower_bound = int(shortest.sum())
    share = allowance // 4  # for the incumbent, for each worker, and for the exact search
    try:
        incumbent = Incumbent(first, costs_of(first), share)
        ours, theirs = (LnsWorker(instance, incumbent, shortest, seed + i, share) for i in (1, 2))
    except SearchLimitError:
        return first, False

    def search_neighbourhoods(worker: LnsWorker) -> bool:
        worker.advance(_LNS_SLICE)
        return incumbent.sum_of_costs > lower_bound

    with suppress(SearchLimitError):  # the incumbent is as good as the memory limit allows
        if instance.robots <= exact.MOST_ROBOTS:
            search = exact.ExactSearch(problem, instance, share)
            run_on_two_cores(
                lambda: search.advance(_EXACT_SLICE, incumbent.sum_of_costs),
                partial(search_neighbourhoods, theirs),
                should_stop,
            )
            if search.is_finished:
                return incumbent.configurations() if search.better is None else search.better, True
        run_on_two_cores(
            partial(search_neighbourhoods, ours),
            partial(search_neighbourhoods, theirs),
            should_stop,
        )
    return incumbent.configurations(), incumbent.sum_of_costs == lower_bound
