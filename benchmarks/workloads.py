"""The maps and queries of the benchmarks, prepared as `queries/peers.md` describes."""

import warnings
from pathlib import Path

import numpy as np

from astar_planner import Costmap, GridMap, MapWarning, Pose, Robot, load_map

MAPS = ("tb3_sandbox", "depot", "warehouse", "100by100_20")
ROBOT = Robot(radius=0.22)


def benchmark_grid(shared: Path, name: str) -> GridMap:
    """One of Nav2's maps, with its unknown cells made occupied."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MapWarning)
        grid = load_map(shared / "data" / "ros_maps" / f"nav2_{name}" / f"{name}.yaml")
    return GridMap(np.where(grid.data < 0, 100, grid.data), grid.resolution, grid.origin)


def benchmark_costmap(grid: GridMap) -> Costmap:
    return Costmap(grid, ROBOT, inflation_radius=0.55, cost_scaling_factor=3.0)


def benchmark_queries(shared: Path, name: str) -> list[tuple[Pose, Pose]]:
    rows = np.loadtxt(shared / "queries" / f"{name}.csv", delimiter=",", skiprows=1).tolist()
    return [(Pose(*row[:3]), Pose(*row[3:])) for row in rows]
