"""The planners on the grid, each against our own A* on the same queries."""

import math
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from measuring import Row, best_time, mean_and_95, print_table, times_faster
from workloads import benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import Costmap, Robot, load_map, make_planner
from astar_planner.maps.scenarios import read_scenario

ENTRANTS = {
    "astar": ("astar", {}),
    "dijkstra": ("dijkstra", {}),
    "bidirectional": ("bidirectional", {}),
    "astar, weight 1.5": ("astar", {"weight": 1.5}),
    "astar, weight 3": ("astar", {"weight": 3}),  # which is the first round of ara
    "astar, greedy": ("astar", {"weight": math.inf}),
    "ara, to the end": ("ara", {}),
    "theta": ("theta", {}),
    "hierarchical": ("hierarchical", {}),
    "jps": ("jps", {}),
}
OPEN_MAPS = (
    "arena",
    "den520d",
    "brc202d",
    "Aftershock",
    "IceFloes",
    "Berlin_0_512",
    "Berlin_0_1024",
    "16room_000",
    "maze512-32-0",
)
CLUTTERED_MAPS = ("maze512-1-0", "random512-10-0", "random512-35-0")
EVERY = 20  # of a scenario's queries, one in this many is run


def moving_ai(shared: Path, name: str):
    grid = load_map(shared / "data" / "movingai" / f"{name}.map")
    queries = read_scenario(shared / "data" / "movingai" / f"{name}.map.scen", grid)
    return Costmap(grid, Robot(0), inflation_radius=0), [
        q.endpoints_on(grid) for q in queries[::EVERY]
    ]


def run(entrant: str, costmap: Costmap, queries, **options) -> np.ndarray:
    """For each query: milliseconds, those of the search alone, expansions and cost."""
    name, own = ENTRANTS[entrant]
    planner = make_planner(name, costmap, smooth=False, **own, **options)
    rows = []
    for ends in queries:
        plan, time = planner.plan(*ends), best_time(partial(planner.plan, *ends), runs=1)
        rows.append((time, 1e3 * plan.search_seconds, plan.expanded, plan.cost))
    return np.array(rows)


def compared(entrant: str, runs: dict[str, np.ndarray]) -> Row:
    ours, astar = runs[entrant], runs["astar"]
    costs = ours[astar[:, 3] > 0, 3] / astar[astar[:, 3] > 0, 3]
    return {
        "planner": entrant,
        "ms": mean_and_95(ours[:, 0]),
        "times faster than astar": times_faster(astar[:, 0], ours[:, 0], 2),
        "in the median": f"{np.median(astar[:, 0] / ours[:, 0]):.2f}",
        "expansions": f"{mean(ours[:, 2]):,.0f}",
        "cost / least, mean": f"{costs.mean():.3f}",
        "worst": f"{costs.max():.3f}",
    }


def jumping(name: str, astar: np.ndarray, jps: np.ndarray) -> Row:
    (slow, slow_search, *_), (fast, fast_search, *_) = astar.mean(axis=0), jps.mean(axis=0)
    return {
        "map": name,
        "astar ms": f"{slow:.3f}",
        "jps ms": f"{fast:.3f}",
        "times faster": f"{slow / fast:.1f}",
        "in the search alone": f"{slow_search / fast_search:.1f}",
    }


def print_tables(shared: Path) -> None:
    maps = {name: moving_ai(shared, name) for name in OPEN_MAPS + CLUTTERED_MAPS}
    runs = {
        (entrant, name): run(entrant, *maps[name], cost_weight=0)
        for entrant in ENTRANTS
        for name in (maps if entrant in ("astar", "jps") else OPEN_MAPS)
    }
    pooled = {
        entrant: np.vstack([runs[entrant, name] for name in OPEN_MAPS]) for entrant in ENTRANTS
    }
    print_table("Uniform cost", [compared(entrant, pooled) for entrant in pooled])
    rows = [jumping(name, runs["astar", name], runs["jps", name]) for name in maps]
    means = (np.array([runs[e, name].mean(axis=0) for name in OPEN_MAPS]) for e in ("astar", "jps"))
    rows[len(OPEN_MAPS) : len(OPEN_MAPS)] = [
        jumping("all their queries", pooled["astar"], pooled["jps"]),
        jumping("each of them counted once", *means),
    ]
    print_table("Jump point search", rows)

    costmap = benchmark_costmap(benchmark_grid(shared, "warehouse"))
    queries = benchmark_queries(shared, "warehouse")
    inflated = {entrant: run(entrant, costmap, queries) for entrant in ENTRANTS if entrant != "jps"}
    print_table(
        "Nav2's warehouse, with costs", [compared(entrant, inflated) for entrant in inflated]
    )
