"""Hybrid A* against Smac's recorded figures, by way of the yardstick that both were timed with."""

import csv
import math
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import shapely
from measuring import Row, best_time, in_a_new_process, peak_bytes, print_table, restart_peak
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from shapely import affinity
from workloads import MAPS, benchmark_costmap, benchmark_grid, benchmark_queries, recorded

from astar_planner import Costmap, HybridAStar, PlanningError, Pose

RADIUS = 0.4
MODELS = {"Dubins": "dubins", "Reeds-Shepp": "reeds_shepp"}  # in peers.md, and in the CSV files


def car(costmap: Costmap, model: str) -> HybridAStar:
    return HybridAStar(costmap, RADIUS, allow_reverse=model != "Dubins", turn_in_place=False)


def yardstick(costmap: Costmap, starts: list[Pose]) -> float:
    """Mean milliseconds of SciPy's Dijkstra over the whole map, as peers.md describes it."""
    weights = np.pad(np.where(costmap.costs < 253, 1 + 2 * (costmap.costs / 252), 0), 1)
    stride, flat = weights.shape[1], weights.ravel()
    cells, edges = np.flatnonzero(flat).astype(np.int32), []
    for dx, dy in [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]:
        sources = cells[flat[cells + dy * stride + dx] > 0]
        targets = sources + dy * stride + dx
        edges.append((math.hypot(dx, dy) * flat[targets], sources, targets))
    costs, sources, targets = map(np.concatenate, zip(*edges, strict=True))
    graph = csr_matrix((costs, (sources, targets)), shape=(flat.size, flat.size))
    origins = [costmap.grid.cell_at(*start[:2]) for start in starts]
    return mean(
        best_time(partial(dijkstra, graph, indices=(row + 1) * stride + column + 1))
        for column, row in origins
    )


def is_dead_end(costmap: Costmap, pose: Pose) -> bool:
    """Whether a car that cannot reverse must hit something within half a turning circle.

    That far, it stays outside both of its turning circles, and it ends a diameter away or more.
    """
    grid = costmap.grid
    radius, (x, y) = RADIUS / grid.resolution, grid.to_grid(pose.x, pose.y)
    rows, columns = np.nonzero(costmap.costs < 253)
    near = np.hypot(columns - x, rows - y) < 2 * radius + 2
    floor = shapely.union_all(shapely.box(columns, rows, columns + 1, rows + 1)[near])
    floor = affinity.translate(floor, -x, -y)
    floor = affinity.rotate(floor, grid.origin.yaw - pose.yaw, origin=(0, 0), use_radians=True)
    circles = shapely.buffer(shapely.points([(0, radius), (0, -radius)]), radius - 1e-3, 256)
    behind = shapely.box(-0.02, -0.01, -0.01, 0.01)  # closes the gap between the circles
    pieces = shapely.get_parts(floor.difference(shapely.union_all([*circles, behind])))
    [pocket] = pieces[shapely.intersects(pieces, shapely.Point(0, 0))]
    return bool(np.hypot(*shapely.get_coordinates(pocket).T).max() < 2 * radius)


def against_smac(shared: Path, name: str) -> list[Row]:
    costmap, queries = (
        benchmark_costmap(benchmark_grid(shared, name)),
        benchmark_queries(shared, name),
    )
    slowness = yardstick(costmap, [start for start, _ in queries[:10]]) / float(
        recorded(shared, name, "scipy")["mean ms"]
    )
    with (shared / "queries" / f"{name}.smac_hybrid.csv").open() as file:
        results = list(csv.DictReader(file))
    rows = []
    for model, word in MODELS.items():
        smac = [result for result in results if result["model"] == word]
        planner, times, lengths = car(costmap, model), [math.inf] * len(queries), {}
        for _ in range(3):  # whole passes, so that no run inherits its heuristic
            for index, query in enumerate(queries):
                started = time.thread_time()
                with suppress(PlanningError):
                    lengths[index] = planner.plan(*query).length
                times[index] = min(times[index], 1e3 * (time.thread_time() - started))
        theirs = [slowness * float(result["ms"]) for result in smac]
        solved = {int(r["query"]): float(r["length_m"]) for r in smac if r["solved"] == "1"}
        both, missed = solved.keys() & lengths.keys(), sorted(solved.keys() - lengths.keys())
        length_ratio = sum(map(lengths.get, both)) / sum(map(solved.get, both))
        proven = [index for index in missed if is_dead_end(costmap, queries[index][0])]
        rows.append(
            {
                "map, model": f"{name}, {model}",
                "mean ms": f"{mean(times):.2f}",
                "median ms": f"{median(times):.2f}",
                "Smac's mean ms": f"{mean(theirs):.1f}",
                "times faster, mean": f"{mean(theirs) / mean(times):.1f}",
                "times faster, median": f"{median(theirs) / median(times):.1f}",
                "solved, ours / Smac": f"{len(lengths)} / {len(solved)}",
                "only Smac (proven dead ends)": f"{len(missed)} ({len(proven)})",
                "length / Smac's": f"{length_ratio:.3f}",
                "yardstick / recorded": f"{slowness:.2f}",
            }
        )
    return rows


def start_up_and_memory(task: tuple[Path, str, str]) -> Row:
    shared, name, model = task
    grid, queries = benchmark_grid(shared, name), benchmark_queries(shared, name)
    before, started = restart_peak(), time.thread_time()
    planner = car(benchmark_costmap(grid), model)
    planner.plan(*queries[0])
    ready = 1e3 * (time.thread_time() - started)
    for query in queries:
        with suppress(PlanningError):
            planner.plan(*query)
    smac = recorded(shared, name, f"Smac Hybrid, {model}")
    return {
        "map, model": f"{name}, {model}",
        "costmap, planner and first plan ms": f"{ready:.0f}",
        "Smac's start-up ms": smac["init ms"],
        "peak MB above the loaded map": f"{(peak_bytes() - before) / 1e6:.0f}",
        "Smac's peak MB": smac["peak RSS MB"],
    }


def print_tables(shared: Path) -> None:
    rows = [row for name in MAPS for row in against_smac(shared, name)]
    print_table("Hybrid A* against Smac (an estimate)", rows)
    tasks = [(shared, name, model) for name in MAPS[2:] for model in MODELS]
    print_table("Start-up and memory", [in_a_new_process(start_up_and_memory, t) for t in tasks])
