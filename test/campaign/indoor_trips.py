"""Carts, and their trips on the public indoor maps. The benchmarks time the same trips.

Shapely chooses them, so that every version of the package gets the same ones.
"""

import warnings
from functools import lru_cache

import numpy as np

from astar_planner import MapWarning, Pose, Robot, load_map
from campaign.geometry import BlockedCells, body_of, to_world

MAPS = (
    "aws_hospital",
    "aws_small_warehouse",
    "mit_building_31",
    "nav2_depot",
    "nav2_tb3_sandbox",
    "nav2_warehouse",
    "turtlebot3_house",
    "willow_garage",
)
CARTS = {
    "small": [(0.21, 0.165), (-0.21, 0.165), (-0.21, -0.165), (0.21, -0.165)],
    "medium": [(0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25)],
    "large": [(0.8, 0.35), (-0.2, 0.35), (-0.2, -0.27), (0.8, -0.27)],  # off-centre both ways
}


@lru_cache(maxsize=1)
def indoor_map(shared, name):
    """The map as it loads, and its obstacles. Unknown space is open, as it is by default."""
    [file] = (shared / "data" / "ros_maps" / name).glob("*.yaml")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MapWarning)
        grid = load_map(file)
    return grid, BlockedCells(grid.data >= 65)


def padded_cart(name, grid, cells=1):
    return Robot(footprint=CARTS[name], padding=cells * grid.resolution)


def cart_trips(shared, name, cart, seeds):
    """A start and a goal for each seed, on free floor where the cart fits with its padding.

    They may be in rooms that no door connects, so some trips have no path.
    """
    grid, cells = indoor_map(shared, name)
    body, floor = body_of(padded_cart(cart, grid), grid.resolution), np.flatnonzero(grid.data == 0)
    for seed in seeds:
        rng, ends = np.random.default_rng(seed), np.empty((0, 3))
        while len(ends) < 2:
            rows, columns = np.divmod(rng.choice(floor, 8), grid.width)
            poses = rng.uniform((0, 0, -np.pi), (1, 1, np.pi), (8, 3))
            poses[:, :2] += np.column_stack([columns, rows])
            ends = np.vstack([ends, poses[~body.overlaps_at(poses, cells, margin=1.0)]])
        yield tuple(Pose(*end) for end in to_world(grid, ends[:2]).tolist())
