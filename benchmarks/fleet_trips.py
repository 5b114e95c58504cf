"""Whole fleets in the simulator, with random pauses and one robot that breaks down."""

import argparse
from pathlib import Path

from measuring import Row, print_table
from workloads import public_map

from astar_planner import load_map
from astar_planner.graphs import load_graph
from astar_planner.sim.fleet_run import FleetRun, RunOptions
from astar_planner.sim.presets import PRESETS

LARGE = "warehouse-20-40-10-2-2"
USUAL = RunOptions(seed=23, has_breakdown=True)
# The map, the kind of robot, how many, the trips, and how they run.
RUNS = {
    "carts": ("warehouse", "amr", 30, 1000, USUAL),
    "hospital": ("aws_hospital", "turtlebot4", 10, 1000, USUAL),
    "large": (LARGE, "turtlebot4", 200, 2000, USUAL._replace(speed=1.2)),
    "largest": (LARGE, "turtlebot4", 600, 300, USUAL._replace(speed=1.2)),
    "lanes": ("warehouse", "amr", 10, 300, USUAL._replace(has_breakdown=False)),
    "follower": ("warehouse", "amr", 30, 150, USUAL._replace(uses_follower=True)),
}


def row_of(shared: Path, name: str) -> Row:
    place, robot, count, trips, options = RUNS[name]
    grid = (
        load_map(shared / f"data/mapf/{place}.map") if place == LARGE else public_map(shared, place)
    )
    graph = shared / f"data/graphs/nav2_route/{place}_graph.geojson"
    lanes = load_graph(graph) if name == "lanes" else None
    result = FleetRun(grid, [PRESETS[robot]] * count, options, lanes).run(trips)
    return {
        "run": f"{name}: {count} {robot} on {place}",
        "trips": f"{result.trips:,}",
        "an hour": f"{3600 * result.trips / result.seconds:,.0f}",
        "cut off": f"{result.cut_off}",
        "contact or deadlock": result.problem or "none",
        "% of a core": f"{100 * result.planning_seconds / result.seconds:.1f}",
        "longest step, s": f"{result.longest_step:.2f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("runs", nargs="*", help=", ".join(RUNS))
    options = parser.parse_args()
    print_table("Fleets", [row_of(options.shared, name) for name in options.runs or RUNS])


if __name__ == "__main__":
    main()
