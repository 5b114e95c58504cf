"""A soak robot's surroundings, and a judge of its paths that shares no code with the planner."""

import math

import numpy as np

CELL = 0.05
RADII = 0.18, 0.22  # the robot is given each in turn
SCREEN_X, SCREEN_YS = 2.225, (2.4, 3.6)  # only the lidar sees it
WALKER_X, WALKER_RADIUS = 1.7, 0.15  # people pass between the robot and the screen
_DOOR = 1.2
_GROWTH_STEPS = 40  # after which SLAM starts again, or memory could not be flat
_BEAMS = np.radians(np.arange(360))


class Site:
    """A room of 8 x 6 m, cut in two by a wall whose door is elsewhere on each map."""

    def __init__(self, wall_x):
        self._wall_x = wall_x
        self._walls = []  # of each map, as (left, bottom, right, top) round the cells' squares

    @property
    def latest(self):
        return len(self._walls) - 1

    def next_map(self):
        """Its cells and its origin, which moves by parts of a cell."""
        number = len(self._walls)
        margin = 0.3 + 0.083 * (number % _GROWTH_STEPS) + 1e-6 * number  # no two are alike
        origin = -margin, -margin / 2
        xs = origin[0] + CELL * (np.arange(round((8 + 2 * margin) / CELL)) + 0.5)
        ys = origin[1] + CELL * (np.arange(round((6 + margin) / CELL)) + 0.5)
        door = 0.3 + (5.4 - _DOOR) * (number * 0.618 % 1)
        walls = [
            *((x, 0, x + 0.1, 6) for x in (0, 7.9)),
            *((0, y, 8, y + 0.1) for y in (0, 5.9)),
            (self._wall_x, 0, self._wall_x + 0.1, door),
            (self._wall_x, door + _DOOR, self._wall_x + 0.1, 6),
        ]
        data = np.full((len(ys), len(xs)), -1, np.int8)
        data[np.ix_((ys > 0) & (ys < 6), (xs > 0) & (xs < 8))] = 0
        self._walls.append([])
        for left, bottom, right, top in walls:
            columns, rows = (xs >= left) & (xs <= right), (ys >= bottom) & (ys <= top)
            data[np.ix_(rows, columns)] = 100
            centres = xs[columns][0], ys[rows][0], xs[columns][-1], ys[rows][-1]
            self._walls[-1].append(centres + CELL / 2 * np.array([-1, -1, 1, 1]))
        return data, origin

    def is_clear(self, poses, oldest):
        """Whether the path misses the screen, and the walls of some one map since `oldest`."""
        shares = np.linspace(0, 1, 5)[:, None, None]
        between = poses[:-1, :2] + shares * np.diff(poses[:, :2], axis=0)
        points = np.vstack([poses[:, :2], *between])
        screen = SCREEN_X, SCREEN_YS[0] + 0.15, SCREEN_X, SCREEN_YS[1] - 0.15
        # Sensed obstacles lie anywhere in their cells, and are rounded again when the map shifts.
        return (
            np.hypot(*np.diff(poses[:, :2], axis=0).T).max(initial=0) < 2 * CELL
            and gap(points, [screen]) > min(RADII) - 1.5 * CELL
            and any(gap(points, walls) > min(RADII) for walls in self._walls[oldest:])
        )


def ranges_from(x, y, walker_y=None):
    """Of a lidar that faces along x."""
    distances = (SCREEN_X - x) / np.cos(_BEAMS)
    heights = y + distances * np.sin(_BEAMS)
    is_hit = (distances > 0) & (heights >= SCREEN_YS[0]) & (heights <= SCREEN_YS[1])
    ranges = np.where(is_hit, distances, math.inf)
    if walker_y is not None:
        centre = complex(WALKER_X - x, walker_y - y) * np.exp(-1j * _BEAMS)  # from each beam
        is_hit = (centre.real > 0) & (abs(centre.imag) < WALKER_RADIUS)
        ranges[is_hit] = centre.real[is_hit] - np.sqrt(WALKER_RADIUS**2 - centre.imag[is_hit] ** 2)
    return ranges.tolist()


def gap(points, boxes):
    """The least distance from a point to a box of (left, bottom, right, top)."""
    corners = np.array(boxes)[:, None]
    outside = np.maximum(corners[..., :2] - points, points - corners[..., 2:]).clip(min=0)
    return np.hypot(outside[..., 0], outside[..., 1]).min()
