"""Each of the kernels' allocations fails in its turn. `run` links them to scarce.c."""

import ctypes
import itertools
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from scenes import TRIP, floor, plan_through_changes, walled_costmap

from astar_planner import Costmap, GridMap, HybridAStar, Robot, SearchLimitError, make_planner
from astar_planner.errors import PlanningCancelledError
from astar_planner.fleet import solve
from astar_planner.planners.registry import PLANNERS

LIBRARY = Path(__file__).parents[2] / "libscarce.so"
if not LIBRARY.exists():
    pytest.skip("it runs under `make sanitize`", allow_module_level=True)
allocations_left = ctypes.c_long.in_dll(ctypes.CDLL(str(LIBRARY)), "allocations_left")


@pytest.mark.parametrize("name", PLANNERS)
def test_it_is_an_error_and_the_planner_goes_on(name):
    failures = 0
    for allowed in itertools.count():
        costmap, planner = walled_costmap(), None
        allocations_left.value = allowed
        try:
            planner = make_planner(name, costmap)
            plan_through_changes(planner)
        except (MemoryError, SearchLimitError):
            failures += 1
        finally:
            has_failed, allocations_left.value = allocations_left.value < 0, -1
        if not has_failed:
            break
        expected = make_planner(name, costmap).plan(*TRIP).cost
        plan = (planner or make_planner(name, costmap)).plan(*TRIP)
        assert costmap.is_path_valid(plan.poses)
        assert plan.cost == pytest.approx(expected, rel=0.05 if name == "hybrid" else 1e-9)
    assert failures >= 3


def test_the_search_among_gaps_goes_on_too():
    data = floor(8, 5)
    data[:, 80] = 100
    data[10:20, 80] = data[70:90, 80] = 0  # only the second is wide enough
    robot = Robot(footprint=[(0.6, 0.3), (-0.1, 0.3), (-0.1, -0.3), (0.6, -0.3)])
    planner, trip = HybridAStar(Costmap(GridMap(data), robot)), ((2, 0.75), (6, 0.75))
    for allowed in itertools.count():
        allocations_left.value = allowed
        with suppress(MemoryError, SearchLimitError):
            planner.plan(*trip)
        has_failed, allocations_left.value = allocations_left.value < 0, -1
        assert planner.plan(*trip).poses[:, 1].max() > 3.5
        if not has_failed:
            break
    assert allowed > 20


def test_multi_agent_search_raises_memory_error():
    grid, cells = GridMap([[0] * 4] * 4), [(x, y) for x in range(3) for y in range(3)]
    for allowed in itertools.count(step=3):
        cancels = iter([False] * 4)  # it is asked twice before it improves the first solution
        allocations_left.value = allowed
        with pytest.raises((MemoryError, PlanningCancelledError)):
            solve(grid, cells, cells[::-1], 1000, cancel=partial(next, cancels, True))
        has_failed, allocations_left.value = allocations_left.value < 0, -1
        if not has_failed:
            break
    assert allowed > 100
