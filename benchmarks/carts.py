"""The slowest trips of carts on the indoor maps, refusals included, against one flood of the map.

The trips are those of `make campaign`. To compare two versions, run this with the other one on
PYTHONPATH and --write, and then with --compare.
"""

import argparse
import csv
import math
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from measuring import Row, best_time, print_table
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from workloads import benchmark_costmap, seeded_queries

from astar_planner import Costmap, GridMap, HybridAStar, PlanningError, Pose

sys.path.append(str(Path(__file__).parents[1] / "test"))
from campaign.indoor_trips import CARTS, MAPS, cart_trips, indoor_map, padded_cart

TRIPS = 1000


class TripTime(NamedTuple):
    map: str
    cart: str
    seed: int
    outcome: str
    ms: float
    flood_ms: float
    start_and_goal: str

    @property
    def floods(self) -> float:
        return self.ms / self.flood_ms


def dijkstra_time(costmap: Costmap, starts: list[Pose]) -> float:
    """Mean milliseconds of SciPy's Dijkstra over the whole map."""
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


def flood_time(grid: GridMap) -> float:
    """Milliseconds to flood the largest open region. Unknown space is open, as for the carts."""
    costmap = benchmark_costmap(GridMap(grid.data.clip(0), grid.resolution, grid.origin))
    return dijkstra_time(costmap, [start for start, _ in seeded_queries(costmap, 3, 0.0)])


def measure(shared: Path, name: str, carts: Iterable[str], count: int) -> Iterator[TripTime]:
    """Times each trip once, in CPU time. A cart keeps its planner, as a robot would."""
    grid, _ = indoor_map(shared, name)
    flood_ms = flood_time(grid)
    for cart in carts:
        planner = HybridAStar(Costmap(grid, padded_cart(cart, grid)))
        for seed, (start, goal) in enumerate(list(cart_trips(shared, name, cart, range(count)))):
            outcome, started = "path", time.thread_time()
            try:
                planner.plan(start, goal)
            except PlanningError as error:
                outcome = type(error).__name__
            ms = 1e3 * (time.thread_time() - started)
            yield TripTime(name, cart, seed, outcome, ms, flood_ms, f"{start[:]} to {goal[:]}")


def by_map_and_cart(times: list[TripTime]) -> Iterator[tuple[str, list[TripTime]]]:
    for label, group in groupby(times, lambda trip: f"{trip.map}, {trip.cart}"):
        yield label, list(group)


def print_summary(times: list[TripTime]) -> None:
    rows = []
    for label, trips in by_map_and_cart(times):
        ms, flood_ms = [trip.ms for trip in trips], trips[0].flood_ms
        figures = {"mean": mean(ms), "99th percentile": np.percentile(ms, 99), "worst": max(ms)}
        outcomes = Counter(trip.outcome for trip in trips).most_common()
        rows.append(
            {"map, cart": label, "flood ms": f"{flood_ms:.1f}"}
            | {f"{name} ms": f"{value:.1f}" for name, value in figures.items()}
            | {f"{name} / flood": f"{value / flood_ms:.2f}" for name, value in figures.items()}
            | {"outcomes": ", ".join(f"{count} {outcome}" for outcome, count in outcomes)}
        )
    print_table("Carts on the indoor maps", rows)


def print_slowest(times: list[TripTime], count: int) -> None:
    rows = [
        {
            "map, cart, seed": f"{trip.map}, {trip.cart}, {trip.seed}",
            "ms": f"{trip.ms:.1f}",
            "floods": f"{trip.floods:.2f}",
            "outcome": trip.outcome,
            "trip": trip.start_and_goal,
        }
        for trip in sorted(times, key=lambda trip: -trip.floods)[:count]
    ]
    print_table("The slowest trips", rows)


def compared(label: str, pairs: list[tuple[TripTime, TripTime]]) -> Row:
    """Times are compared in floods too, which allows for the load during each run."""

    def ratio(some: list[tuple[TripTime, TripTime]], unit: str) -> str:
        if not some:
            return "-"
        now, before = (sum(getattr(trip, unit) for trip in run) for run in zip(*some, strict=True))
        return f"{now / before:.2f}"

    solved = Counter((now.outcome == "path", before.outcome == "path") for now, before in pairs)
    both = [(now, before) for now, before in pairs if now.outcome == before.outcome == "path"]
    return {
        "map, cart": label,
        "trips": str(len(pairs)),
        "mean ms": f"{mean(now.ms for now, _ in pairs):.1f}",
        "mean ms before": f"{mean(before.ms for _, before in pairs):.1f}",
        "ratio": ratio(pairs, "ms"),
        "ratio in floods": ratio(pairs, "floods"),
        "ratio where both have a path": ratio(both, "ms"),
        "paths gained": str(solved[True, False]),
        "paths lost": str(solved[False, True]),
    }


def print_comparison(times: list[TripTime], earlier: list[TripTime]) -> None:
    before = {(trip.cart, trip.map, trip.start_and_goal): trip for trip in earlier}
    rows = []
    for label, trips in [*by_map_and_cart(times), ("all", times)]:
        pairs = [(trip, before.get((trip.cart, trip.map, trip.start_and_goal))) for trip in trips]
        if common := [pair for pair in pairs if pair[1]]:
            rows.append(compared(label, common))
    if not rows:
        sys.exit("the two runs have no trip in common")
    print_table("Against the earlier run", rows)


def write(path: Path, times: list[TripTime]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([TripTime._fields, *times])


def read(path: Path) -> list[TripTime]:
    with path.open(newline="") as file:
        _, *rows = csv.reader(file)
    return [
        TripTime(name, cart, int(seed), outcome, float(ms), float(flood_ms), ends)
        for name, cart, seed, outcome, ms, flood_ms, ends in rows
    ]


def print_tables(shared: Path) -> None:
    print_summary([trip for name in MAPS for trip in measure(shared, name, CARTS, TRIPS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("shared", type=Path, help="the folder that holds data/")
    add("--map", action="append", choices=MAPS, help="only this map; may be repeated")
    add("--cart", action="append", choices=CARTS, help="only this cart; may be repeated")
    add("--count", type=int, default=TRIPS, help="trips for each map and cart")
    add("--slowest", type=int, default=0, metavar="N", help="list the N slowest trips, in floods")
    add("--write", type=Path, metavar="CSV", help="save each trip's time and outcome")
    add("--compare", type=Path, metavar="CSV", help="compare with the trips that --write saved")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be 1 or more")
    earlier = read(arguments.compare) if arguments.compare else None
    times: list[TripTime] = []
    for name in arguments.map or MAPS:
        times += measure(arguments.shared, name, arguments.cart or CARTS, arguments.count)
        print(f"{name} is done", file=sys.stderr)
        if arguments.write:
            write(arguments.write, times)
    print_summary(times)
    if arguments.slowest > 0:
        print_slowest(times, arguments.slowest)
    if earlier is not None:
        print_comparison(times, earlier)


if __name__ == "__main__":
    main()
