"""Plain, slow answers that share no code with the package."""

import heapq
import math

import numpy as np
import pytest
import shapely
from scipy.ndimage import distance_transform_edt
from shapely import affinity

pytest.importorskip("shapely", "2")  # Ubuntu 22.04 has 1.8


def nav2_costs(data, resolution, radius, inflation_radius, scaling, threshold=65):
    lethal = data >= threshold
    cells = distance_transform_edt(~lethal) if lethal.any() else np.full(data.shape, np.inf)
    costs = np.zeros(data.shape, np.uint8)
    for index, distance in np.ndenumerate(cells):
        if distance == 0:
            costs[index] = 254
        elif distance * resolution <= radius:
            costs[index] = 253
        elif data[index] < 0:
            costs[index] = 255
        elif distance <= math.ceil(inflation_radius / resolution):
            costs[index] = int(252 * math.exp(-scaling * (distance * resolution - radius)))
    return costs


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
    rows, columns = np.nonzero(mask)
    shape = shapely.union_all(shapely.box(columns, rows, columns + 1, rows + 1))
    return placed(
        affinity.scale(shape, grid.resolution, grid.resolution, origin=(0, 0)), grid.origin
    )


def placed(shape, pose):
    turned = affinity.rotate(shape, pose[2], origin=(0, 0), use_radians=True)
    return affinity.translate(turned, pose[0], pose[1])


def polygon_gap(grid, solid, footprint, poses, samples=12):
    """Least distance from the filled footprint to `solid` or the map's edge, sampled on the way."""
    floor = squares(grid, np.ones_like(solid))
    walls = squares(grid, solid).union(floor.buffer(1000).difference(floor))
    path = np.array(poses, float)
    path[:, 2] = np.unwrap(path[:, 2])
    times = np.linspace(0, len(path) - 1, (len(path) - 1) * samples + 1)
    x, y, yaw = (np.interp(times, np.arange(len(path)), values)[:, None] for values in path.T)
    corners = x + 1j * y + np.exp(1j * yaw) * (np.array(footprint) @ (1, 1j))
    return shapely.distance(shapely.polygons(np.dstack([corners.real, corners.imag])), walls).min()


def centre_line(poses):
    return shapely.LineString(poses[:, :2]) if len(poses) > 1 else shapely.Point(poses[0, :2])
