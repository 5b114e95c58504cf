"""Prints every figure of docs/benchmarks.md. Each peer is timed in the same run."""

import argparse
import mmap
import multiprocessing
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import scipy
import tcod.path
from scipy.ndimage import distance_transform_edt
from workloads import MAPS, benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import AStar, GridMap, NoPathError, Pose


def best_time(call: Callable[[], object], runs: int = 3) -> float:
    """Milliseconds of this thread's CPU time, the best of consecutive runs."""
    times = []
    for _ in range(runs):
        started = time.thread_time()
        call()
        times.append(time.thread_time() - started)
    return 1e3 * min(times)


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(rows[0])} |\n|---|{'--:|' * (len(rows[0]) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


def search(shared: Path, name: str) -> dict[str, str]:
    grid = benchmark_grid(shared, name)
    costmap = benchmark_costmap(grid)
    plain, smoothing = AStar(costmap, smooth=False), AStar(costmap)
    weights = np.where(costmap.costs < 253, 1 + 2 * (costmap.costs / 252), 0).astype(np.float32)
    peer = tcod.path.AStar(weights, diagonal=2**0.5)

    ours, smoothed, theirs, expanded = [], [], [], []
    for start, goal in benchmark_queries(shared, name):
        cells = (*grid.cell_at(*start[:2])[::-1], *grid.cell_at(*goal[:2])[::-1])
        if not peer.get_path(*cells):
            raise SystemExit(f"tcod found no path on {name}: the comparison would mean nothing")
        expanded.append(plain.plan(start, goal).expanded)
        theirs.append(best_time(partial(peer.get_path, *cells)))
        ours.append(best_time(partial(plain.plan, start, goal)))
        smoothed.append(best_time(partial(smoothing.plan, start, goal)))
    return {
        "map": f"{name} ({grid.width} x {grid.height})",
        "tcod mean ms": f"{mean(theirs):.2f}",
        "our mean ms": f"{mean(ours):.3f}",
        "times faster, mean": f"{mean(theirs) / mean(ours):.1f}",
        "times faster, median": f"{median(theirs) / median(ours):.1f}",
        "expansions": f"{mean(expanded):,.0f}",
        "smoothed / plain": f"{mean(smoothed) / mean(ours):.2f}",
    }


def inflation(shared: Path, name: str) -> dict[str, str]:
    grid = benchmark_grid(shared, name)
    theirs = best_time(partial(distance_transform_edt, grid.data < 65))
    ours = best_time(partial(benchmark_costmap, grid))
    return {
        "map": f"{name} ({grid.width} x {grid.height})",
        "SciPy ms": f"{theirs:.1f}",
        "our ms": f"{ours:.1f}",
        "times faster": f"{theirs / ours:.1f}",
    }


def scaling(side: int) -> dict[str, str]:
    """The same 4 m trip round a box, then a search of the whole map, on ever larger floors."""
    data = np.zeros((side, side), np.int8)
    data[80:120, 95:105] = 100
    data[-30, -30:] = data[-30:, -30] = 100  # seals off a corner

    before = resident_bytes()
    grid = GridMap(data, resolution=0.05)
    planner = AStar(benchmark_costmap(grid))
    short_query = partial(planner.plan, Pose(3, 5), Pose(7, 5))
    first, later = best_time(short_query, runs=1), best_time(short_query, runs=200)

    def search_everything() -> None:
        with suppress(NoPathError):
            planner.plan(Pose(3, 5), Pose(*grid.centre_of((side - 5, side - 5))))

    return {
        "cells": f"{side} x {side}",
        "first 4 m query ms": f"{first:.2f}",
        "later ones ms": f"{later:.3f}",
        "unreachable goal ms": f"{best_time(search_everything, runs=1):.0f}",
        "bytes a cell": f"{(resident_bytes() - before) / data.size:.1f}",
    }


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def in_a_new_process(measure: Callable[[int], dict[str, str]], side: int) -> dict[str, str]:
    """So that memory freed by earlier work cannot hide what this takes."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, (side,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and queries/")
    shared = parser.parse_args().shared
    if not (shared / "queries").is_dir():
        parser.error(f"{shared} has no queries/ folder; see docs/benchmarks.md")
    print(
        f"{platform.machine()}, Python {platform.python_version()}, NumPy {np.__version__}, "
        f"SciPy {scipy.__version__}, tcod {tcod.__version__}"
    )
    print_table("Search against tcod.path.AStar", [search(shared, name) for name in MAPS])
    print_table(
        "Building a costmap against distance_transform_edt",
        [inflation(shared, name) for name in MAPS[2:]],
    )
    print_table("Map size", [in_a_new_process(scaling, side) for side in (400, 2000, 8000)])


if __name__ == "__main__":
    main()
