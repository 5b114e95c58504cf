"""One plan on a map that stays as it is, against outside peers."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import tcod.path
from measuring import Queries, Row, best_time, mean_and_95, print_table, times_faster
from scipy.ndimage import distance_transform_edt
from workloads import (
    MAPS,
    OTHER_MAPS,
    ROBOT,
    benchmark_costmap,
    benchmark_grid,
    benchmark_queries,
    seeded_queries,
)

from astar_planner import AStar, Costmap, NoPathError, Pose, make_planner

INDOOR_MAPS = ("turtlebot3_house", "willow_garage", "mit_building_31", "aws_hospital")


def tcod_times(costmap: Costmap, queries: Queries, runs: int) -> np.ndarray:
    weights = np.where(costmap.costs < 253, 1 + 2 * (costmap.costs / 252), 0).astype(np.float32)
    peer, grid, times = tcod.path.AStar(weights, diagonal=2**0.5), costmap.grid, []

    def find(*cells: int) -> None:
        if not peer.get_path(*cells):
            raise SystemExit("tcod found no path: the comparison would mean nothing")

    for start, goal in queries:
        cells = (*grid.cell_at(*start[:2])[::-1], *grid.cell_at(*goal[:2])[::-1])
        times.append(best_time(partial(find, *cells), runs))
    return np.array(times)


def our_times(planner: AStar, queries: Queries, runs: int) -> np.ndarray:
    return np.array([best_time(partial(planner.plan, *query), runs) for query in queries])


def against_tcod(name: str, costmap: Costmap, queries: Queries, runs: int) -> Row:
    theirs, ours = tcod_times(costmap, queries, runs), our_times(AStar(costmap), queries, runs)
    octile = our_times(AStar(costmap, heuristic="octile"), queries, runs)
    return {
        "map": f"{name} ({costmap.grid.width} x {costmap.grid.height})",
        "tcod ms": mean_and_95(theirs, 1),
        "our ms": mean_and_95(ours),
        "times faster": times_faster(theirs, ours),
        "in the median": f"{median(theirs) / median(ours):.1f}",
        "queries that tcod wins": f"{np.less(theirs, ours).sum()}",
        "with `octile`, ms": mean_and_95(octile),
    }


def search(shared: Path, name: str) -> Row:
    costmap = benchmark_costmap(benchmark_grid(shared, name))
    return against_tcod(name, costmap, benchmark_queries(shared, name), runs=2)


def search_indoors(shared: Path, name: str) -> Row:
    """Each query is timed once, by a new planner, so all that it prepares is counted."""
    costmap = Costmap(benchmark_grid(shared, name), ROBOT, 1.0, cost_scaling_factor=3.0)
    return against_tcod(name, costmap, seeded_queries(costmap, 200, 3.0), runs=1)


def unreachable(shared: Path, name: str) -> Row:
    """Each query's start, to a goal that a square wall has been put round."""
    grid, queries = benchmark_grid(shared, "100by100_20"), benchmark_queries(shared, "100by100_20")
    costmap, goal = benchmark_costmap(grid), queries[0][1]
    planner = make_planner(name, costmap)
    reachable = median(best_time(partial(planner.plan, *query), runs=1) for query in queries)
    column, row = grid.cell_at(*goal[:2])
    costmap.update(column - 15, row - 15, np.pad(np.zeros((29, 29)), 1, constant_values=100))

    def fail(start: Pose) -> None:
        with suppress(NoPathError):
            planner.plan(start, goal)
            raise SystemExit("the goal was reached: the comparison would mean nothing")

    first, *again = (best_time(partial(fail, start), runs=1) for start, _ in queries)
    return {
        "planner": name,
        "first ms": f"{first:.1f}",
        "again, median ms": f"{median(again):.3f}",
        "again, worst ms": f"{max(again):.3f}",
        "median reachable query ms": f"{reachable:.3f}",
    }


def inflation(shared: Path, name: str) -> Row:
    grid = benchmark_grid(shared, name)
    theirs = best_time(partial(distance_transform_edt, grid.data < 65))
    ours = best_time(partial(benchmark_costmap, grid))
    return {
        "map": f"{name} ({grid.width} x {grid.height})",
        "SciPy ms": f"{theirs:.1f}",
        "our ms": f"{ours:.1f}",
        "times faster": f"{theirs / ours:.1f}",
    }


def importing() -> Row:
    """In new processes, by turns, with the bytecode cached as an install leaves it."""
    script = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
    times = {"numpy": [], "astar_planner": []}
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        for name in [*times] * 15:
            command = [sys.executable, "-c", script.format(name)]
            times[name].append(1e3 * float(subprocess.check_output(command, env=environment)))
    theirs, ours = map(median, times.values())
    return {
        "numpy ms": f"{theirs:.0f}",
        "astar_planner ms": f"{ours:.0f}",
        "ratio": f"{ours / theirs:.2f}",
    }


def print_tables(shared: Path) -> None:
    print_table("Search against tcod.path.AStar", [search(shared, n) for n in MAPS + OTHER_MAPS])
    print_table("Where most cells have a cost", [search_indoors(shared, n) for n in INDOOR_MAPS])
    names = "astar", "dstar_lite", "hybrid"
    print_table("A goal that is walled in", [unreachable(shared, name) for name in names])
    print_table(
        "Building a costmap against distance_transform_edt",
        [inflation(shared, name) for name in MAPS[2:]],
    )
    print_table("Import", [importing()])
