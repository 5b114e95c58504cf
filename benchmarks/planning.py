"""One plan on a map that stays as it is, against outside peers."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import tcod.path
from measuring import Row, best_time, print_table
from scipy.ndimage import distance_transform_edt
from workloads import (
    MAPS,
    OTHER_MAPS,
    benchmark_costmap,
    benchmark_grid,
    benchmark_queries,
    recorded,
)

from astar_planner import AStar, NoPathError, Pose, make_planner


def search(shared: Path, name: str) -> Row:
    grid = benchmark_grid(shared, name)
    costmap = benchmark_costmap(grid)
    plain, smoothing = AStar(costmap, smooth=False), AStar(costmap)
    weights = np.where(costmap.costs < 253, 1 + 2 * (costmap.costs / 252), 0).astype(np.float32)
    peer = tcod.path.AStar(weights, diagonal=2**0.5)

    ours, unsmoothed, theirs, expanded = [], [], [], []
    for start, goal in benchmark_queries(shared, name):
        cells = (*grid.cell_at(*start[:2])[::-1], *grid.cell_at(*goal[:2])[::-1])
        if not peer.get_path(*cells):
            raise SystemExit(f"tcod found no path on {name}: the comparison would mean nothing")
        expanded.append(plain.plan(start, goal).expanded)
        theirs.append(best_time(partial(peer.get_path, *cells)))
        unsmoothed.append(best_time(partial(plain.plan, start, goal)))
        ours.append(best_time(partial(smoothing.plan, start, goal)))
    row = {
        "map": f"{name} ({grid.width} x {grid.height})",
        "tcod mean ms": f"{mean(theirs):.2f}",
        "our mean ms": f"{mean(ours):.3f}",
        "times faster, mean": f"{mean(theirs) / mean(ours):.1f}",
        "in the median": f"{median(theirs) / median(ours):.1f}",
        "without smoothing": f"{mean(theirs) / mean(unsmoothed):.1f}",
        "queries that tcod wins": f"{np.less(theirs, ours).sum()}",
        "expansions": f"{mean(expanded):,.0f}",
    }
    for other in ("Smac 2D", "NavFn A*"):  # by their recorded times, as a share of tcod's
        row[f"times {other}"] = "-"
        if name in MAPS:
            it, tcods = (float(recorded(shared, name, p)["mean ms"]) for p in (other, "tcod AStar"))
            row[f"times {other}"] = f"{it / tcods * mean(theirs) / mean(ours):.1f}"
    return row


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
    names = "astar", "dstar_lite", "hybrid"
    print_table("A goal that is walled in", [unreachable(shared, name) for name in names])
    print_table(
        "Building a costmap against distance_transform_edt",
        [inflation(shared, name) for name in MAPS[2:]],
    )
    print_table("Import", [importing()])
