"""Plain, slow answers that share no code with the package."""

import heapq
import math

import numpy as np
import pytest
import shapely
from campaign.escapes import escape_fault
from campaign.geometry import BlockedCells, body_of, centre_line, to_cells
from scipy.ndimage import distance_transform_edt
from shapely import affinity

pytest.importorskip("shapely", "2")  # Ubuntu 22.04 has 1.8

TOUCHING = 1e-9  # in metres: an overlap no deeper than this is rounding error


def solid_cells(data, allow_unknown=True, threshold=65):
    """The cells that no part of a robot may overlap."""
    return (data >= threshold) | ((data < 0) & (not allow_unknown))


def clearances(solid):
    """In cells, from each cell's centre to the nearest square of `solid` or the map's edge."""
    y, x = np.indices(solid.shape) + 0.5
    least = np.min([x, y, solid.shape[1] - x, solid.shape[0] - y], axis=0)
    for row, column in np.argwhere(solid) + 0.5:
        across, up = np.maximum(abs(x - column) - 0.5, 0), np.maximum(abs(y - row) - 0.5, 0)
        least = np.minimum(least, np.hypot(across, up))
    return least


def cell_costs(
    data, resolution, radius, inflation_radius, scaling, threshold=65, allow_unknown=True
):
    """253 where a disc on the cell's centre overlaps something, and elsewhere Nav2's formula."""
    lethal, solid = data >= threshold, solid_cells(data, allow_unknown, threshold)
    overlaps = clearances(solid) * resolution < radius - TOUCHING
    cells = distance_transform_edt(~lethal) if lethal.any() else np.full(data.shape, np.inf)
    values = np.zeros(data.shape, np.uint8)
    for index, distance in np.ndenumerate(cells):
        if distance == 0:
            values[index] = 254
        elif overlaps[index] and not solid[index]:
            values[index] = 253
        elif data[index] < 0:
            values[index] = 255
        elif distance <= math.ceil(inflation_radius / resolution):
            values[index] = int(252 * math.exp(-scaling * (distance * resolution - radius)))
    return values


def cell_weights(costs, data, cost_weight, allow_unknown=True):
    """{(column, row): weight} of the cells that a round robot may enter."""
    return {
        (column, row): 1 + cost_weight * min(int(cost), 252) / 252
        for (row, column), cost in np.ndenumerate(costs)
        if cost not in (253, 254) and (allow_unknown or data[row, column] >= 0)
    }


def dijkstra(weights, start, connectivity=8):
    """The least cost in cells from `start` to every cell that it leads to."""
    settled, queue = {}, [(0.0, start)]
    while queue:
        cost, (x, y) = heapq.heappop(queue)
        if (x, y) in settled:
            continue
        settled[x, y] = cost
        for u in (x - 1, x, x + 1):
            for v in (y - 1, y, y + 1) if connectivity == 8 or u == x else [y]:
                if (u, v) not in settled and {(u, v), (u, y), (x, v)} <= weights.keys():
                    step = math.hypot(u - x, v - y) * (weights[x, y] + weights[u, v]) / 2
                    heapq.heappush(queue, (cost + step, (u, v)))
    return settled


def squares(grid, mask):
    """The cells of `mask` as one shape in the map frame."""
    return _in_metres(grid, _in_cells(mask))


def _in_cells(mask):
    """It joins each row's runs, which is much quicker than joining single cells."""
    rows, ends = np.nonzero(np.diff(np.pad(mask.astype(bool), ((0, 0), (1, 1)))))
    return shapely.union_all(shapely.box(ends[::2], rows[::2], ends[1::2], rows[::2] + 1))


def _in_metres(grid, shape):
    return placed(
        affinity.scale(shape, grid.resolution, grid.resolution, origin=(0, 0)), grid.origin
    )


def placed(shape, pose):
    turned = affinity.rotate(shape, pose[2], origin=(0, 0), use_radians=True)
    return affinity.translate(turned, pose[0], pose[1])


def walls(grid, solid):
    """The cells of `solid` and all that lies off the map, as one shape in the map frame."""
    floor = shapely.box(0, 0, *solid.shape[::-1])
    return _in_metres(grid, _in_cells(solid).union(floor.buffer(1e4).difference(floor)))


def disc_gap(grid, solid, radius, poses):
    """Least distance from a disc that follows `poses` to those walls; negative if it overlaps."""
    return centre_line(np.array(poses, float)).distance(walls(grid, solid)) - radius


def polygon_gap(grid, solid, footprint, poses, samples=12):
    """Least distance from the filled footprint to `solid` or the map's edge, sampled on the way."""
    path = np.array(poses, float)
    path[:, 2] = np.unwrap(path[:, 2])
    times = np.linspace(0, len(path) - 1, (len(path) - 1) * samples + 1)
    x, y, yaw = (np.interp(times, np.arange(len(path)), values)[:, None] for values in path.T)
    corners = x + 1j * y + np.exp(1j * yaw) * (np.array(footprint) @ (1, 1j))
    bodies = shapely.polygons(np.dstack([corners.real, corners.imag]))
    return shapely.distance(bodies, walls(grid, solid)).min()


def overlap_fault(grid, solid, robot, poses):
    """In words, how the unpadded body breaks the collision rule on the way, or None."""
    body, cells = body_of(robot, grid.resolution), BlockedCells(solid)
    path = to_cells(grid, np.array(poses, float))
    if not body.overlaps_along(path, cells):
        return None
    return escape_fault(body, path, cells) if body.overlaps_at(path[:1], cells)[0] else "overlaps"
