"""Readers for the TPCAP parking cases and the BARN worlds, with their exact shapes."""

import math
import xml.etree.ElementTree as ElementTree
from typing import NamedTuple

import numpy as np
import pytest
import shapely

from astar_planner import GridMap, Pose

pytest.importorskip("shapely", "2")  # Ubuntu 22.04 has 1.8

CAR = [(3.76, 0.971), (-0.929, 0.971), (-0.929, -0.971), (3.76, -0.971)]  # about the rear axle
CAR_TURNING_RADIUS = 2.8 / math.tan(0.75)
JACKAL = [(0.21, 0.165), (-0.21, 0.165), (-0.21, -0.165), (0.21, -0.165)]


class Case(NamedTuple):
    """`obstacles` is in metres from the start's position, to keep its precision."""

    grid: GridMap
    start: Pose
    goal: Pose
    obstacles: shapely.Geometry


def tpcap_case(path, resolution=0.05):
    numbers = np.array(path.read_text().strip().strip(",").split(","), float)
    start, goal, count = Pose(*numbers[:3]), Pose(*numbers[3:6]), int(numbers[6])
    corners = numbers[7 + count :].reshape(-1, 2) - start[:2]
    outlines = np.split(corners, numbers[7 : 7 + count].astype(int).cumsum()[:-1])
    shapes = [shapely.make_valid(shapely.Polygon(outline)) for outline in outlines]
    return _case(start, goal, shapely.union_all(shapes), resolution, margin=(10, 10))


def barn_world(path, resolution=0.05):
    start, goal = Pose(-2.25, 3, 1.57), Pose(-2.25, 13, 1.57)
    models = ElementTree.parse(path).findall("world/model")
    poses = [m.findtext("pose").split()[:2] for m in models if "cylinder" in m.get("name")]
    centres = shapely.points(np.array(poses, float) - start[:2])
    # The map ends at the side walls, so that the robot cannot go round the course.
    return _case(
        start, goal, shapely.union_all(shapely.buffer(centres, 0.075)), resolution, (2.25, 1)
    )


def _case(start, goal, obstacles, resolution, margin):
    """A cell is occupied if an obstacle touches it at all."""
    ends = np.array([(0, 0), np.subtract(goal[:2], start[:2])])
    low, high = ends.min(axis=0) - margin, ends.max(axis=0) + margin
    xs, ys = np.meshgrid(*(np.arange(a, b, resolution) for a, b in zip(low, high, strict=True)))
    shapely.prepare(obstacles)
    cells = shapely.box(xs, ys, xs + resolution, ys + resolution)
    grid = GridMap(shapely.intersects(obstacles, cells), resolution, Pose(*(low + start[:2])))
    return Case(grid, start, goal, obstacles)
