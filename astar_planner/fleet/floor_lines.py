"""Lines that cover the open floor, so that a roadmap of them passes every door that A* passes."""

import itertools

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.fleet._roadmap_graph import regions_of
from astar_planner.geometry import Floats, Pose
from astar_planner.planners.grid.astar import AStar


class FloorLines:
    """For the round robot of a costmap, which it cuts into square blocks of about `spacing` metres.

    A region is a piece of open floor within one block.
    """

    def __init__(self, costmap: Costmap, spacing: float) -> None:
        self._costmap, self._planner = costmap, AStar(costmap)
        self._block = max(round(spacing / costmap.grid.resolution), 1)

    def is_clear(self, line: Floats) -> bool:
        """Whether the robot can drive through those points. It may start by leaving a wall."""
        return self._costmap.field.is_clear(np.column_stack([line, np.zeros(len(line))]))

    def line_between(self, a: Floats, b: Floats) -> Floats:
        """A*'s path, with as few corners as keep it clear."""
        points = self._planner.plan(Pose(*a), Pose(*b)).poses[:, :2]
        corners = [0]
        for index in range(2, len(points)):
            if not self.is_clear(points[[corners[-1], index]]):
                corners.append(index - 1)
        line: Floats = points[[*corners, -1]]
        return line[np.diff(line, axis=0, prepend=np.inf).any(axis=1)]

    def block_steps(self, tails: Floats, heads: Floats) -> Floats:
        """From the middle of each tail's block to that of its head's, in metres."""
        grid, block = self._costmap.grid, self._block
        first, last = (
            np.column_stack(grid.to_world(*np.array(grid.to_grid(*points.T)) // block * block))
            for points in (tails, heads)
        )
        steps: Floats = last - first
        return steps

    def segments(self) -> tuple[Floats, Floats]:
        """Those that join neighbouring regions one way, (N, 2, 2), and their lines' block steps."""
        grid, terrain, block = self._costmap.grid, self._costmap.terrain[1:-1, 1:-1], self._block
        regions = regions_of(terrain, block)
        rows, columns = _best_cells(regions, terrain, block)
        points = np.column_stack(grid.to_world(*(np.array([columns, rows], float) + 0.5)))
        sides = points[_neighbours(regions, ((0, 1), (1, 0)))]
        diagonals = points[_neighbours(regions, ((1, 1), (1, -1)), block)]
        lines = [pair if self.is_clear(pair) else self.line_between(*pair) for pair in sides]
        lines += filter(self.is_clear, diagonals)
        segments = [ends for line in lines for ends in itertools.pairwise(line)]
        ends = np.reshape([(line[0], line[-1]) for line in lines], (-1, 2, 2))
        steps = self.block_steps(ends[:, 0], ends[:, 1])
        return np.reshape(segments, (-1, 2, 2)), steps.repeat([len(line) - 1 for line in lines], 0)


def _best_cells(
    regions: NDArray[np.int32], terrain: NDArray[np.uint8], block: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Of each region: one of its cheapest, as near the middle of its block as can be."""
    rows, columns = np.nonzero(regions >= 0)
    off_centre = np.hypot(rows % block - (block - 1) / 2, columns % block - (block - 1) / 2)
    labels = regions[rows, columns]
    order = np.argsort(512.0 * labels + terrain[rows, columns] + 32 * off_centre / block)
    best = order[np.diff(labels[order], prepend=-1) > 0]
    return rows[best], columns[best]


def _neighbours(
    regions: NDArray[np.int32], steps: tuple[tuple[int, int], ...], block: int = 1
) -> NDArray[np.int64]:
    """Pairs of regions that one of those steps leads between, from a corner of a block."""
    padded, pairs = np.pad(regions, 1, constant_values=-1), []
    for down, right in steps:
        corner = np.s_[block - 1 :: block, (block - 1 if right > 0 else 0) :: block]
        here, there = regions[corner], np.roll(padded, (-down, -right), (0, 1))[1:-1, 1:-1][corner]
        is_pair = (here != there) & (here >= 0) & (there >= 0)
        pairs.append(np.unique(here[is_pair].astype(np.int64) << 32 | there[is_pair]))
    return np.column_stack(np.divmod(np.concatenate(pairs), 1 << 32))
