"""Whether a body overlaps the squares of blocked cells, by Shapely alone.

Everything is in cells, in the map's own frame. Between two poses the body moves in a straight
line, and turns the shorter way at an even rate.
"""

from functools import cached_property

import numpy as np
import shapely

TOUCHING = 1e-6  # an overlap no deeper than this is rounding error
FINEST_SWING = 1e-4  # a turn is halved until no corner swings further than this


def to_cells(grid, poses):
    """Poses, (N, 3), from metres in the world to cells on `grid`."""
    x, y, yaw = grid.origin
    points = (poses[:, 0] - x + 1j * (poses[:, 1] - y)) * (np.exp(-1j * yaw) / grid.resolution)
    return np.column_stack([points.real, points.imag, poses[:, 2] - yaw])


def to_world(grid, poses):
    """The inverse of `to_cells`."""
    x, y, yaw = grid.origin
    points = (poses[:, 0] + 1j * poses[:, 1]) * (np.exp(1j * yaw) * grid.resolution)
    return np.column_stack([points.real + x, points.imag + y, wrapped(poses[:, 2] + yaw)])


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def steps_of(path):
    """Each step's first and last pose, with yaws that differ by its turn. One pose is a step."""
    first, last = (path[:-1], path[1:].copy()) if len(path) > 1 else (path, path.copy())
    last[:, 2] = first[:, 2] + wrapped(last[:, 2] - first[:, 2])
    return first, last


class Obstacles:
    """Shapes to keep off, indexed for many queries at once."""

    def __init__(self, shapes):
        self._tree = shapely.STRtree(shapes)

    def hit(self, shapes, within=None):
        """Which of `shapes` meet an obstacle, or come `within` a distance of one."""
        if within is None:
            indices = self._tree.query(shapes, "intersects")[0]
        else:
            indices = self._tree.query(shapes, "dwithin", within)[0]
        return np.bincount(indices, minlength=len(shapes)) > 0


class BlockedCells(Obstacles):
    """The cells of `blocked[row, column]`, and with `edge`, all that lies off the map."""

    def __init__(self, blocked, edge=True):
        height, width = blocked.shape
        far = 1e4
        outside = [
            (-far, -far, 0, far),
            (width, -far, far, far),
            (-far, -far, far, 0),
            (-far, height, far, far),
        ]
        self._bounds = np.vstack([_rectangles(blocked), outside]) if edge else _rectangles(blocked)
        super().__init__(shapely.box(*(self._bounds + np.array([1, 1, -1, -1]) * TOUCHING).T))

    @cached_property
    def union(self):
        """All of them as one shape, of their true size."""
        return _prepared(shapely.union_all(shapely.box(*self._bounds.T)))

    @cached_property
    def interior(self):
        """The union without its surface, so that to touch the union is not to meet this."""
        return _prepared(self.union.buffer(-TOUCHING, join_style="mitre"))

    @cached_property
    def components(self):
        """The separate obstacles. Cells that share a corner belong to one."""
        joined = shapely.get_parts(self.union.buffer(0.01, join_style="mitre"))
        return _prepared(shapely.intersection(joined, self.interior))


def _prepared(shape):
    shapely.prepare(shape)
    return shape


def _rectangles(mask):
    """Bounds of rectangles that tile the mask: its rows' runs, with equal runs stacked."""
    rows, columns = np.nonzero(np.diff(np.pad(mask, ((0, 0), (1, 1))), axis=1))
    runs = np.column_stack([columns[::2], columns[1::2], rows[::2]])
    runs = runs[np.lexsort(runs.T[::-1])]
    is_first = np.ones(len(runs), bool)
    is_first[1:] = (np.diff(runs, axis=0) != (0, 0, 1)).any(axis=1)
    first, last = runs[is_first], runs[np.roll(is_first, -1)]
    return np.column_stack([first[:, 0], first[:, 2], last[:, 1], last[:, 2] + 1])


def centre_line(path):
    """Without the repeated points of turns on the spot, on which an older GEOS warns."""
    points = path[np.append(True, np.diff(path[:, :2], axis=0).any(axis=1)), :2]
    return shapely.LineString(points) if len(points) > 1 else shapely.Point(points[0])


class Disc:
    """A round body. `reach` is how far it extends from its origin."""

    def __init__(self, radius):
        self.reach = radius

    def overlaps_at(self, poses, cells, margin=0.0):
        """At which of `poses` it overlaps a cell, or is within `margin` of one."""
        return shapely.dwithin(cells.interior, shapely.points(poses[:, :2]), self.reach + margin)

    def overlaps_along(self, path, cells, margin=0.0):
        """Whether it does so at any pose of `path`, or between two."""
        return bool(shapely.dwithin(cells.interior, centre_line(path), self.reach + margin))


class Polygon:
    """A body with `corners`, (N, 2), convex or not. `reach` is the furthest one's distance."""

    def __init__(self, corners):
        self.corners = np.asarray(corners) @ (1, 1j)
        self.reach = np.abs(self.corners).max()
        following = np.roll(np.arange(len(self.corners)), -1)
        self._edges = np.column_stack([self.corners, self.corners[following]])

    def at(self, poses):
        """A Shapely polygon for each of `poses`."""
        return shapely.polygons(_placed(self.corners, poses))

    def overlaps_at(self, poses, obstacles, margin=0.0):
        """At which of `poses` it overlaps an obstacle, or is within `margin` of one."""
        return obstacles.hit(self.at(poses), margin or None)

    def overlaps_along(self, path, obstacles, margin=0.0):
        """Whether it does so at any pose of `path`, or between two.

        A step is clear if the hull of its two ends is, by more than a corner's arc can bulge.
        Otherwise each edge is tested in that way, and its step is halved until it is clear or
        the edge is found on an obstacle. So an overlap that is reported is a real one.
        """
        first, last = _without_straight_joints(*steps_of(path))
        suspect = self._may_hit(self.corners, first, last, obstacles, margin)
        if not suspect.any():
            return False
        first, last = first[suspect], last[suspect]
        if self.overlaps_at(np.vstack([first, last]), obstacles, margin).any():
            return True
        edges = np.tile(self._edges, (len(first), 1))
        first, last = (np.repeat(poses, len(self._edges), axis=0) for poses in (first, last))
        while len(edges):
            suspect = self._may_hit(edges, first, last, obstacles, margin)
            edges, first, last = edges[suspect], first[suspect], last[suspect]
            swing, middle = np.abs(last[:, 2] - first[:, 2]) * self.reach, (first + last) / 2
            if (swing < TOUCHING / 10).any():  # without a turn, the hull is what the edge sweeps
                return True
            if obstacles.hit(shapely.linestrings(_placed(edges, middle)), margin or None).any():
                return True
            keep = swing > FINEST_SWING
            edges = np.vstack([edges[keep]] * 2)
            first = np.vstack([first[keep], middle[keep]])
            last = np.vstack([middle[keep], last[keep]])
        return False

    def _may_hit(self, points, first, last, obstacles, margin):
        ends = np.concatenate([_placed(points, first), _placed(points, last)], axis=1)
        bulge = self.reach * (last[:, 2] - first[:, 2]) ** 2 / 8
        return obstacles.hit(shapely.convex_hull(shapely.linestrings(ends)), bulge + margin)


def _placed(points, poses):
    """Coordinates, (poses, points, 2), of the body's points x + iy."""
    moved = points * np.exp(1j * poses[:, 2:]) + (poses[:, :1] + 1j * poses[:, 1:2])
    return moved.view(float).reshape(*moved.shape, 2)


def _without_straight_joints(first, last):
    """The same motion in fewer steps: a run of equal steps that do not turn becomes one."""
    moves = last - first
    is_first = np.ones(len(moves), bool)
    is_first[1:] = np.abs(moves[1:] - moves[:-1]).max(axis=1) + np.abs(moves[1:, 2]) > 1e-10
    starts = np.flatnonzero(is_first)
    return first[starts], first[starts] + np.add.reduceat(moves, starts)


def body_of(robot, resolution):
    """A robot's body in cells, without its padding."""
    if robot.footprint is None:
        return Disc((robot.radius - robot.padding) / resolution)
    return Polygon(robot.footprint / resolution)
