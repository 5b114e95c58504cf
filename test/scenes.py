"""Small maps for tests, fixed and random."""

import math
import os

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from astar_planner import Costmap, GridMap, Pose, Robot

seeds = st.integers(0, 2**32 - 1)


def repeatable(examples):
    """Hypothesis settings that try the same examples on every run."""
    return settings(
        max_examples=max(examples // 10, 2) if os.environ.get("SHORT_TESTS") else examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def floor(width, height, resolution=0.05):
    """Map data for a free floor of that many metres."""
    return np.zeros((round(height / resolution), round(width / resolution)), np.int8)


def box_robot(length, width, padding=0.05):
    """A rectangle about its centre."""
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (length / 2, width / 2)
    return Robot(footprint=corners, padding=padding)


def random_grid(rng, largest=40):
    """Boxes, specks and unknown patches, at any origin."""
    height, width = rng.integers(1, largest + 1, 2)
    data = np.zeros((height, width), np.int8)
    for value in rng.choice([100, 100, 70, 50, -1], rng.integers(0, 8)):
        row, column = rng.integers(height), rng.integers(width)
        data[row : row + rng.integers(1, 12), column : column + rng.integers(1, 12)] = value
    data[rng.random(data.shape) < rng.choice([0, 0, 0.003, 0.02, 0.2])] = 100
    origin = Pose(*rng.uniform(-50, 50, 2), rng.choice([0, rng.uniform(-7, 7)]))
    return GridMap(data, rng.choice([0.03, 0.05, 0.1]), origin)


def terraces(rng, largest):
    """A point's costmap of 1 m cells: wide flats of several costs, among walls and specks."""
    shape = rng.integers(1, largest + 1, 2)
    data, mask = np.zeros((2, *shape), np.int8)
    for layer, values in ((data, [100, 100, -1]), (mask, [1, 30, 99])):
        for value in rng.choice(values, rng.integers(0, 8)):
            (row, column), (height, width) = rng.integers(shape), rng.integers(1, largest // 2, 2)
            layer[row : row + height, column : column + rng.choice([1, width])] = value
    data[rng.random(shape) < rng.choice([0, 0.002, 0.02, 0.3], p=[0.4, 0.3, 0.2, 0.1])] = 100
    costmap = Costmap(GridMap(data, 1.0), Robot(0), rng.choice([0, 3]), cost_scaling_factor=1)
    costmap.set_keep_out(GridMap(mask, 1.0))
    return costmap


def random_pose(rng, grid, where=None):
    """Anywhere within a cell of the mask `where`, or of the whole map if the mask is empty."""
    if where is None or not where.any():
        where = np.ones(grid.data.shape, bool)
    row, column = rng.choice(np.argwhere(where)) + rng.uniform(0.001, 0.999, 2)
    return Pose(*grid.to_world(column, row), rng.uniform(-np.pi, np.pi))


def random_footprint(rng, size):
    """A star-shaped footprint, convex or not, that need not hold the origin."""
    corners = rng.integers(3, 9)
    angles = (np.arange(corners) + rng.uniform(0, 0.4, corners)) * 2 * np.pi / corners
    radii = rng.uniform(0.2, 1, corners) * size
    footprint = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    return footprint + rng.uniform(-0.3, 0.3, 2) * size


def random_change(rng, costmap):
    """A patch, a scan, or a new map of the same or another geometry."""
    grid, kind = (
        costmap.grid,
        rng.choice(["patch", "scan", "same", "other"], p=[0.5, 0.4, 0.05, 0.05]),
    )
    if kind == "patch":
        column, row = rng.integers(grid.width), rng.integers(grid.height)
        shape = np.minimum(rng.integers(1, 15, 2), (grid.height - row, grid.width - column))
        costmap.update(column, row, np.full(shape, rng.choice([0, 0, 0, 100, -1])))
    elif kind == "scan":
        beams = rng.integers(1, 40)
        ranges = np.where(rng.random(beams) < 0.1, rng.uniform(0.3, 2, beams), np.inf)
        costmap.add_scan(random_pose(rng, grid), rng.uniform(-4, 4, beams), ranges, range_max=2)
    elif kind == "same":
        costmap.set_map(GridMap(grid.data[::-1], grid.resolution, grid.origin))
    else:
        shift = Pose(*-rng.uniform(0, 4, 2) * grid.resolution)
        costmap.set_map(GridMap(np.pad(grid.data, 3), grid.resolution, grid.origin.compose(shift)))


TRIP = Pose(0.5, 0.5), Pose(7.5, 0.5)


def walled_costmap():
    """A wall to go round, and a closed room in the far corner."""
    data = floor(8, 4)
    data[:55, 70] = data[65:, 140] = data[65, 140:] = 100
    return Costmap(GridMap(data), Robot(0.1))


def plan_through_changes(planner):
    """A plan, another after each kind of change, and one that ends short of the closed room."""
    costmap = planner.costmap
    planner.plan(*TRIP)
    costmap.update(30, 0, np.full((45, 2), 100))
    costmap.add_scan(Pose(5, 1), np.linspace(-0.5, 0.5, 30), np.ones(30))
    planner.plan(*TRIP)
    costmap.set_keep_out(GridMap(np.full((5, 5), 100), 0.1, Pose(4.5, 2)))
    costmap.set_map(GridMap(np.pad(costmap.grid.data, ((0, 0), (0, 3)), "edge")))
    planner.plan(TRIP[0], Pose(7.6, 3.7), tolerance=1)


def small_lattice_file(model="diff", **changes):
    """Four headings, with a straight and two quarter circles from each."""
    primitives = []
    for heading in range(4):
        facing, arc = 1j**heading, np.linspace(0, math.pi / 2, 9)[1:]
        for turns, points in [
            (np.zeros(2), np.array([0.1, 0.2])),
            *(
                (side * arc, 0.5 * (np.sin(arc) + side * 1j * (1 - np.cos(arc))))
                for side in (1, -1)
            ),
        ]:
            poses = (facing * points).real, (facing * points).imag, heading * math.pi / 2 + turns
            primitives.append(
                {"start_angle_index": heading, "poses": np.round(poses, 5).T.tolist()}
            )
    metadata = {"motion_model": model, "turning_radius": 0.5, "grid_resolution": 0.05}
    metadata["heading_angles"] = [heading * math.pi / 2 for heading in range(4)]
    return {"lattice_metadata": metadata | changes, "primitives": primitives}


def small_robot_on_a_random_grid(rng):
    """Its costmap. It is a polygon three times in ten."""
    grid = random_grid(rng, 90)
    if rng.random() < 0.3:
        return Costmap(grid, Robot(footprint=random_footprint(rng, 0.15), padding=0.03))
    return Costmap(grid, Robot(0.06))
