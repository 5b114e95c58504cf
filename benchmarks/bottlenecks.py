"""The time that it takes to find a bottleneck, against one search with no heuristic."""

import time
from pathlib import Path
from statistics import median

import numpy as np
from measuring import Row, best_time, print_table
from workloads import benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import Dijkstra, NoPathError

MAPS = ("depot", "warehouse", "100by100_20", "mit_building_31")
QUERIES, RING_RADIUS = 10, 1.0


def row_of(shared: Path, name: str) -> Row:
    """A sensed ring shuts each goal in."""
    costmap = benchmark_costmap(benchmark_grid(shared, name))
    planner, searches, bottlenecks = Dijkstra(costmap), [], []
    for start, goal in benchmark_queries(shared, name)[:QUERIES]:
        costmap.clear_marks()
        searches.append(best_time(lambda ends=(start, goal): planner.plan(*ends)))
        costmap.add_scan(goal, np.radians(np.arange(360)), np.full(360, RING_RADIUS))
        try:
            planner.plan(start, goal)
        except NoPathError as error:
            began = time.thread_time()
            if error.bottleneck:
                bottlenecks.append(1e3 * (time.thread_time() - began))
    return {
        "map": name,
        "bottleneck, ms": f"{median(bottlenecks):.1f}",
        "Dijkstra, ms": f"{median(searches):.1f}",
        "ratio": f"{median(bottlenecks) / median(searches):.1f}",
    }


def print_tables(shared: Path) -> None:
    print_table("The bottleneck", [row_of(shared, name) for name in MAPS])
