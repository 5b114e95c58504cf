"""Ten times the cells: what grows, and what hierarchical A* wins back."""

import math
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from measuring import (
    Row,
    best_time,
    in_a_new_process,
    peak_bytes,
    print_table,
    resident_bytes,
    restart_peak,
)
from PIL import Image
from workloads import benchmark_costmap, benchmark_grid, seeded_queries

from astar_planner import AStar, GridMap, HierarchicalAStar, Pose, load_map

SIDES = 2000, 6400
MARGIN = 20  # cells, with the outer wall, that are cut off a map so that its copies join up


def tiled(shared: Path, name: str, side: int) -> GridMap:
    grid = benchmark_grid(shared, name)
    tile = grid.data[MARGIN:-MARGIN, MARGIN:-MARGIN]
    copies = [math.ceil(side / cells) for cells in tile.shape]
    return GridMap(np.tile(tile, copies)[:side, :side], grid.resolution)


def growth(task: tuple[Path, list[tuple[Pose, Pose]]]) -> dict[str, float]:
    file, queries = task
    load_map(file.with_name("speck.yaml"))  # imports the readers
    before = restart_peak()
    figures = {"load ms": best_time(partial(load_map, file))}
    figures["inflation ms"] = best_time(partial(benchmark_costmap, grid := load_map(file)))
    planner = AStar(benchmark_costmap(grid))
    figures["peak MB by then"] = (peak_bytes() - before) / 1e6
    figures["mean query ms"] = mean(best_time(partial(planner.plan, *query)) for query in queries)
    figures["bytes a cell after them"] = (resident_bytes() - before) / grid.data.size
    return figures


def save(grid: GridMap, file: Path) -> Path:
    Image.fromarray(np.where(grid.data[::-1] > 0, 0, 254).astype(np.uint8)).save(
        file.with_suffix(".pgm")
    )
    file.write_text(
        f"image: {file.stem}.pgm\nresolution: {grid.resolution}\norigin: [0, 0, 0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return file


def scaling(shared: Path) -> list[Row]:
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        save(GridMap([[0]]), Path(folder, "speck.yaml"))
        for side in SIDES:
            grid = tiled(shared, "100by100_20", side)
            task = (
                save(grid, Path(folder, "map.yaml")),
                seeded_queries(benchmark_costmap(grid), 30, 3),
            )
            figures[f"{side} x {side}"] = in_a_new_process(growth, task)
    small, large = figures.values()
    figures["times, for 10.24 times the cells"] = {key: large[key] / small[key] for key in small}
    return [
        {"cells": name} | {key: f"{value:.1f}" for key, value in row.items()}
        for name, row in figures.items()
    ]


def hierarchy(task: tuple[Path, str]) -> Row:
    """On queries that span over half of the map's side."""
    grid = tiled(*task, SIDES[1])
    costmap = benchmark_costmap(grid)
    queries = seeded_queries(costmap, 30, grid.width * grid.resolution / 2)
    before, started = resident_bytes(), time.thread_time()
    planner, optimal = HierarchicalAStar(costmap), AStar(costmap)
    seconds, kept = time.thread_time() - started, resident_bytes() - before
    # Whole passes, so that no run finds its cells in the cache.
    ours, theirs = (
        best_time(lambda each=each: [each.plan(*query) for query in queries]) / len(queries)
        for each in (planner, optimal)
    )
    costs = [planner.plan(*query).cost / optimal.plan(*query).cost for query in queries]
    after_changes = []
    for query in queries:
        poses = planner.plan(*query).poses
        column, row = np.clip(grid.cell_at(*poses[len(poses) // 2, :2]), 0, grid.width - 12)
        costmap.update(column, row, np.full((12, 12), 100))
        after_changes.append(best_time(partial(planner.plan, *query), runs=1))
    return {
        "copies of": task[1],
        "astar ms": f"{theirs:.1f}",
        "hierarchical ms": f"{ours:.2f}",
        "times faster": f"{theirs / ours:.1f}",
        "cost / least, mean": f"{mean(costs):.3f}",
        "worst": f"{max(costs):.3f}",
        "ms after a box on the route": f"{mean(after_changes):.2f}",
        "preparation s": f"{seconds:.1f}",
        "its bytes a cell": f"{kept / grid.data.size:.1f}",
    }


def print_tables(shared: Path) -> None:
    print_table("Ten times the cells", scaling(shared))
    names = "100by100_20", "100by100_15", "warehouse", "depot"
    print_table(
        "Hierarchical A* on 6400 x 6400", [in_a_new_process(hierarchy, (shared, n)) for n in names]
    )
