"""One plan on a map that stays as it is, against outside peers."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import tcod.path
from measuring import Row, best_time, in_a_new_process, print_table, resident_bytes
from scipy.ndimage import distance_transform_edt
from workloads import MAPS, benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import AStar, GridMap, NoPathError, Pose


def search(shared: Path, name: str) -> Row:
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


def scaling(side: int) -> Row:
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


def print_tables(shared: Path) -> None:
    print_table("Search against tcod.path.AStar", [search(shared, name) for name in MAPS])
    print_table(
        "Building a costmap against distance_transform_edt",
        [inflation(shared, name) for name in MAPS[2:]],
    )
    print_table("Map size", [in_a_new_process(scaling, side) for side in (400, 2000, 8000)])
