"""The maps and queries of the benchmarks, prepared as `queries/peers.md` describes."""

import math
import re
import warnings
from pathlib import Path

import numpy as np
from scipy.ndimage import label

from astar_planner import Costmap, GridMap, HybridAStar, MapWarning, Pose, Robot, load_map

MAPS = ("tb3_sandbox", "depot", "warehouse", "100by100_20")
# These have no query files. The first three were not looked at while tuning.
OTHER_MAPS = (
    "100by100_15",
    "mit_building_31",
    "f1tenth_spielberg",
    "aws_hospital",
    "willow_garage",
)
ROBOT = Robot(radius=0.22)
CAR_RADIUS = 0.4


def public_map(shared: Path, name: str) -> GridMap:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MapWarning)
        maps = shared / "data" / "ros_maps"
        [file] = [*maps.glob(f"nav2_{name}/*.yaml"), *maps.glob(f"{name}/*.yaml")]
        return load_map(file)


def benchmark_grid(shared: Path, name: str) -> GridMap:
    """One of the public maps, with its unknown cells made occupied."""
    grid = public_map(shared, name)
    return GridMap(np.where(grid.data < 0, 100, grid.data), grid.resolution, grid.origin)


def benchmark_costmap(grid: GridMap) -> Costmap:
    return Costmap(grid, ROBOT, inflation_radius=0.55, cost_scaling_factor=3.0)


def car(costmap: Costmap, model: str) -> HybridAStar:
    return HybridAStar(costmap, CAR_RADIUS, allow_reverse=model != "Dubins", turn_in_place=False)


def benchmark_queries(shared: Path, name: str) -> list[tuple[Pose, Pose]]:
    grid = benchmark_grid(shared, name)
    if name in OTHER_MAPS:
        return seeded_queries(benchmark_costmap(grid), 50, 3.0)
    rows = np.loadtxt(shared / "queries" / f"{name}.csv", delimiter=",", skiprows=1).tolist()
    return [(wholly_on(grid, Pose(*row[:3])), wholly_on(grid, Pose(*row[3:]))) for row in rows]


def wholly_on(grid: GridMap, pose: Pose) -> Pose:
    """Nav2 lets the body overhang the map's edge. We do not, so such an end is moved inwards."""
    margin, cell = math.ceil(ROBOT.radius / grid.resolution), grid.cell_at(pose.x, pose.y)
    inner = np.clip(cell, margin, (grid.width - 1 - margin, grid.height - 1 - margin)).tolist()
    return pose if tuple(inner) == cell else Pose(*grid.centre_of(inner), pose.yaw)


def seeded_queries(costmap: Costmap, count: int, least_metres: float) -> list[tuple[Pose, Pose]]:
    """Like those of the files: cell centres of cost below 128, in the largest open region."""
    regions, _ = label(costmap.costs < 253)
    largest = np.bincount(regions.ravel())[1:].argmax() + 1
    cells = np.flatnonzero((regions == largest) & (costmap.costs < 128))
    grid, rng, queries = costmap.grid, np.random.default_rng(1), []
    while len(queries) < count:
        start, goal = (
            Pose(*grid.centre_of((index % grid.width, index // grid.width)), rng.uniform(-3, 3))
            for index in rng.choice(cells, 2).tolist()
        )
        if math.dist(start[:2], goal[:2]) >= least_metres:
            queries.append((start, goal))
    return queries


def recorded(shared: Path, name: str, planner: str) -> dict[str, str]:
    """A row of peers.md."""
    section = (shared / "queries" / "peers.md").read_text().split(f"## {name} (")[1]
    header, row = (
        re.search(rf"^\| {re.escape(start)}.*", section, re.MULTILINE)[0].split("|")
        for start in ("planner", planner)
    )
    return {key.strip(): value.strip() for key, value in zip(header, row, strict=True)}
