"""The rules for a path whose start overlaps an obstacle already. Everything is in cells."""

import numpy as np
import shapely

from campaign.geometry import TOUCHING, Disc, Obstacles, centre_line, steps_of

SWING = 0.03  # how much deeper a polygon may go, since it could not turn at all otherwise
SWING_IN_ZONES = 0.36  # a keep-out zone is nothing to hit
_SPACING = 0.05  # of the poses at which an escape is measured
_DEPTH_ERROR = 0.002  # of a measured depth, in the robot's favour


def escape_fault(body, path, cells, swing=SWING):
    """The rule that `path` breaks, in words, or None."""
    overlapping = body.overlaps_at(path, cells)
    if overlapping.all():
        return "never gets clear of the start's obstacle"
    clear_pose = overlapping.argmin()
    fine = _subdivided(path[: clear_pose + 1], body.reach)
    clear = body.overlaps_at(fine, cells).argmin()
    escape, rest = fine[: clear + 1], np.vstack([fine[clear:], path[clear_pose + 1 :]])
    if body.overlaps_along(rest, cells):
        return "overlaps again after it got clear"
    if isinstance(body, Disc):
        return _disc_fault(body, escape, cells)
    return _polygon_fault(body, escape, cells, swing)


def _subdivided(path, reach):
    pieces = []
    for first, last in zip(*steps_of(path), strict=True):
        travel = np.hypot(*(last - first)[:2]) + reach * abs(last[2] - first[2])
        pieces.append(np.linspace(first, last, int(travel / _SPACING) + 1, endpoint=False))
    return np.vstack([*pieces, path[-1:]])


def _disc_fault(disc, escape, cells):
    centres = shapely.points(escape[:, :2])
    others = cells.components[~shapely.dwithin(cells.components, centres[0], disc.reach)]
    if shapely.dwithin(others, centre_line(escape), disc.reach).any():
        return "meets another obstacle as it escapes"
    clearance = shapely.distance(cells.union.boundary, centres)
    clearance[shapely.intersects(cells.union, centres)] *= -1
    clearance = np.minimum(clearance, disc.reach)
    if (np.maximum.accumulate(clearance) - clearance).max() > 10 * TOUCHING:
        return "loses clearance as it escapes"
    return None


def _polygon_fault(polygon, escape, cells, swing):
    """Depth is how far the body reaches into the obstacles or they into it, whichever is more.

    The first alone would let it drive through a thin wall. The second counts only where the
    overlap's area has grown too, so that it may drive off a cell that lies wholly under it.
    """
    [start] = polygon.at(escape[:1])
    others = cells.components[~shapely.intersects(cells.components, start)]
    if polygon.overlaps_along(escape, Obstacles(others)):
        return "meets another obstacle as it escapes"
    room = 3 * polygon.reach + 2
    low, high = escape[:, :2].min(axis=0) - room, escape[:, :2].max(axis=0) + room
    near = cells.union.intersection(shapely.box(*low, *high))
    limit = max(_depth(start, near), _depth(near, start)) + swing
    if polygon.overlaps_along(escape, Obstacles([_eroded(near, limit)])):
        return "goes deeper as it escapes"
    bodies = polygon.at(escape)
    covered = shapely.intersection(bodies, near)
    has_grown = shapely.area(covered) > covered[0].area + swing * polygon.reach
    if shapely.intersects(shapely.buffer(bodies[has_grown], -limit), near).any():
        return "goes deeper as it escapes"
    return None


def _depth(intruder, shape):
    """The greatest distance from a point of `intruder` within `shape` to that one's outline."""
    overlap, outline = shapely.intersection(intruder, shape), shape.boundary
    corners = shapely.points(shapely.get_coordinates(overlap))
    low = shapely.distance(outline, corners).max(initial=0.0)
    step = _DEPTH_ERROR  # the deepest point is most often one of those corners
    while _eroded(shape, low + step).intersects(intruder):
        low, step = low + step, 8 * step
    while step > _DEPTH_ERROR:
        step /= 2
        low += step * _eroded(shape, low + step).intersects(intruder)
    return low + step


def _eroded(shape, depth):
    return shape.buffer(-depth, quad_segs=16)
