"""What a multi-agent search returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from astar_planner.graphs.route_graph import Indices, RouteGraph


@dataclass(frozen=True, eq=False)
class MapfSolution:
    """Where each robot is at each step. Step 0 holds the starts; robots wait at their goals.

    Attributes:
        vertices: (steps, robots): indices of a graph's nodes, or of a grid's free cells.
        lower_bound: The sum of the costs that the robots would have if each were alone.
        is_optimal: Whether it is proven that no solution has a lower sum of costs.
        first_sum_of_costs: That of the first solution.
        first_seconds: From the call until the first solution.
        seconds: From the call until its end.
    """

    vertices: Indices = field(repr=False)
    _places: RouteGraph | Indices = field(repr=False)
    lower_bound: int
    is_optimal: bool
    first_sum_of_costs: int
    first_seconds: float
    seconds: float

    @cached_property
    def cells(self) -> Indices:
        """On a grid, (steps, robots, 2): each robot's column and row."""
        if isinstance(self._places, RouteGraph):
            raise AttributeError("a solution on a graph has nodes, and no cells")
        return self._places.take(self.vertices, axis=0)

    @cached_property
    def nodes(self) -> list[list[Hashable]]:
        """On a graph, `[step][robot]`: the id of each robot's node."""
        if not isinstance(self._places, RouteGraph):
            raise AttributeError("a solution on a grid has cells, and no nodes")
        return [self._places.ids_at(configuration) for configuration in self.vertices]

    @cached_property
    def costs(self) -> Indices:
        """For each robot, the step from which it stays at its goal."""
        return costs_of(self.vertices)

    @property
    def sum_of_costs(self) -> int:
        """What the search minimises."""
        return int(self.costs.sum())

    @property
    def makespan(self) -> int:
        """The step at which the last robot arrives."""
        return len(self.vertices) - 1


def costs_of(vertices: Indices) -> Indices:
    """For each column of (steps, robots), the step from which it no longer changes."""
    is_away = vertices[::-1] != vertices[-1]
    return np.where(is_away.any(axis=0), len(vertices) - is_away.argmax(axis=0), 0).astype(np.int32)
