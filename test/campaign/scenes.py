"""Small random maps, robots and endpoints. Sizes are in cells until a robot or a map is made."""

from typing import NamedTuple

import numpy as np
import shapely

from astar_planner import Costmap, GridMap, Pose, Robot
from campaign.geometry import BlockedCells, Disc, Polygon, body_of, to_cells, to_world

SHAPES = ("disc", "convex", "concave", "long", "off-centre")
_RESOLUTIONS = (0.01, 0.025, 0.05, 0.05, 0.1, 0.25, 1.0)


class Scene(NamedTuple):
    """A costmap, and the same robot and obstacles for Shapely.

    An escape must keep the rules for each of `parts` too: to leave a zone, a robot may not cross
    a wall within it.
    """

    costmap: Costmap
    body: Disc | Polygon
    cells: BlockedCells
    parts: tuple[BlockedCells, ...] = ()
    has_zones: bool = False


def random_scene(rng, shape):
    """A robot without padding, among obstacles, unknown space and keep-out zones."""
    resolution = rng.choice(_RESOLUTIONS) if rng.random() < 0.6 else 10 ** rng.uniform(-2, 0)
    robot = _random_robot(rng, shape, resolution)
    body = body_of(robot, resolution)
    size = (rng.uniform(4.5, 6.5, 2) * body.reach + rng.uniform(10, 16)).astype(int)
    occupied, unknown = _clutter(rng, size, rng.integers(1, 6)), _clutter(rng, size, 2)
    unknown &= rng.random() < 0.5
    allow_unknown = bool(rng.random() < 0.4)
    data = np.where(occupied, 100, np.where(unknown, -1, 0)).astype(np.int8)
    yaw = rng.uniform(-np.pi, np.pi) if rng.random() < 0.6 else 0.0
    grid = GridMap(data, float(resolution), Pose(*rng.uniform(-50, 50, 2).tolist(), yaw))
    costmap = Costmap(grid, robot, allow_unknown=allow_unknown)
    blocked = occupied if allow_unknown else occupied | unknown
    parts = [BlockedCells(occupied, edge=False)] if occupied.any() else []
    if has_zones := rng.random() < 0.35:
        parts.append(BlockedCells(blocked))
        mask, closed = _random_keep_out(rng, grid)
        costmap.set_keep_out(mask)
        blocked = blocked | closed
    return Scene(costmap, body, BlockedCells(blocked), tuple(parts), has_zones)


def _random_robot(rng, shape, resolution):
    """Three in ten measure whole half cells, so that they can touch a wall exactly."""
    is_aligned = rng.random() < 0.3

    def length(low, high):
        value = rng.uniform(low, high)
        return max(round(2 * value), 1) / 2 if is_aligned else value

    def box(back, front, right, left):
        return [(front, left), (back, left), (back, right), (front, right)]

    if shape == "disc":
        return Robot(radius=0.0 if rng.random() < 0.03 else float(length(0.2, 5) * resolution))
    x, y, is_first_kind = length(1, 4), length(0.8, 3), rng.random() < 0.5
    if shape == "convex" and is_first_kind:
        corners = box(-x, x, -y, y)
    elif shape == "convex":
        sides = rng.integers(3, 9)
        angles = (np.arange(sides) + rng.uniform(0, 0.7, sides)) * 2 * np.pi / sides
        corners = np.column_stack([x * np.cos(angles), y * np.sin(angles)])
    elif shape == "concave" and is_first_kind:  # an L
        corners = [(x, -y), (x, y / 4), (x / 4, y / 4), (x / 4, y), (-x, y), (-x, -y)]
    elif shape == "concave":  # a fork, whose tines can pass either side of a post
        slot = [(x, 0.6 * y), (x / 4, 0.6 * y), (x / 4, -0.6 * y), (x, -0.6 * y)]
        corners = box(-x, x, -y, y) + slot[::-1]
    elif shape == "long":
        x, y = length(3.5, 7), length(0.3, 1.2)
        corners = box(-x, x, -y, y)
    else:  # the origin is near a corner, or outside the body
        back = -length(0.1, 0.8) if rng.random() < 0.75 else length(0.1, 0.8)
        corners = box(back, x + 1.5, -length(0.2, 1), y)
    return Robot(footprint=np.array(corners) * resolution)


def _clutter(rng, size, count):
    """A mask of blocks, slanted walls and single cells."""
    rows, columns = np.indices(size)
    mask = np.zeros(size, bool)
    for _ in range(count):
        row, column = rng.integers(size)
        kind = rng.integers(3)
        if kind == 0:
            mask[row : row + rng.integers(1, 8), column : column + rng.integers(1, 8)] = True
        elif kind == 1:
            angle = rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 4
            offsets = (columns - column + 1j * (rows - row)) * np.exp(-1j * angle)
            along, across = rng.uniform(0.1, 0.3) * size.min(), rng.uniform(0.5, 1.2)
            mask |= (np.abs(offsets.real) < along) & (np.abs(offsets.imag) < across)
        else:
            mask[tuple(rng.integers(size, size=(2, 2)).T)] = True
    return mask


def _random_keep_out(rng, grid):
    """A mask, half the time with a geometry of its own, and the map's cells that it overlaps."""
    size = np.array(grid.data.shape)
    zones = _clutter(rng, size, 2)
    if rng.random() < 0.5:
        return GridMap(100 * zones.astype(np.int8), grid.resolution, grid.origin), zones
    origin = Pose(*to_world(grid, rng.uniform(-1, 1, (1, 3)) * (4, 4, 0.5))[0].tolist())
    scale = rng.uniform(0.6, 1.4)
    mask = GridMap(100 * zones.astype(np.int8), scale * grid.resolution, origin)
    rows, columns = np.nonzero(zones)
    corners = to_cells(grid, to_world(mask, np.column_stack([columns, rows, 0 * rows])))
    squares = Polygon([(0, 0), (scale, 0), (scale, scale), (0, scale)]).at(corners)
    rows, columns = np.indices(size).reshape(2, -1)
    closed = np.zeros(size, bool)
    boxes = shapely.box(columns, rows, columns + 1, rows + 1)
    closed.flat[shapely.STRtree(boxes).query(squares, "intersects")[1]] = True
    return mask, closed


def random_trips(rng, scene, count, needs_room_to_turn):
    """Starts and goals in cells, (count, 3) each; none if the robot fits nowhere.

    Most are where the robot fits, often only just. A few overlap, most of them by a little.
    A planner that ignores heading `needs_room_to_turn` a polygon, so most of its trips have that.
    """
    trips = _endpoints(rng, scene, count)
    if not needs_room_to_turn or isinstance(scene.body, Disc):
        return trips
    roomy = _endpoints(rng, scene._replace(body=Disc(scene.body.reach + 1)), count, (8, 2, 0, 0))
    if not roomy.size or not trips.size:
        return trips[:, : count // 50]
    return np.where(rng.random((2, count, 1)) < 0.02, trips, roomy)


def _endpoints(rng, scene, count, weights=(78, 17, 4, 1)):
    """`weights` are of poses that are clear, just clear, just overlapping and overlapping."""
    height, width = scene.costmap.grid.data.shape
    poses = rng.uniform((0, 0, -np.pi), (width, height, np.pi), (2 * count + 100, 3))
    lattice = np.array([0.5, 0.5, np.pi / 2])
    poses[::5] = np.round(poses[::5] / lattice) * lattice
    poses = poses[((poses[:, :2] > 0) & (poses[:, :2] < (width, height))).all(axis=1)]
    overlaps = scene.body.overlaps_at(poses, scene.cells)
    clear, blocked = poses[~overlaps], poses[overlaps]
    if not len(clear) or not len(blocked):
        return np.empty((2, 0, 3))
    inside, outside = rng.choice(blocked, count // 5 + 1), rng.choice(clear, count // 5 + 1)
    outside[:, 2] = np.where(rng.random(len(inside)) < 0.5, inside[:, 2], outside[:, 2])
    for _ in range(7):  # close in on the obstacle's surface from both sides
        middle = (inside + outside) / 2
        hit = scene.body.overlaps_at(middle, scene.cells)[:, None]
        inside, outside = np.where(hit, middle, inside), np.where(hit, outside, middle)
    pools = np.array([rng.choice(pool, 2 * count) for pool in (clear, outside, inside, blocked)])
    kinds = rng.choice(4, 2 * count, p=np.divide(weights, sum(weights)))
    return pools[kinds, np.arange(2 * count)].reshape(2, count, 3)
