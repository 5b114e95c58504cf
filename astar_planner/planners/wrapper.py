"""What planners share that have another planner find their ways across the floor."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.planners.kinematic.lattice.primitives import Lattice
from astar_planner.planners.planner import Planner


class PlannerWrapper(Planner):
    """It has the robot of `planner`, and the same `traffic` and `motion`."""

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner.costmap, 0.0, False)
        self._planner, self.uses_heading = planner, planner.uses_heading
        self.share_traffic_of(planner)

    @property
    def min_turning_radius(self) -> float:
        """That of its other planner."""
        return self._planner.min_turning_radius

    @property
    def arc_radius(self) -> float:
        """Likewise."""
        return self._planner.arc_radius

    @property
    def moves_sideways(self) -> bool:
        """Likewise."""
        return self._planner.moves_sideways

    @property
    def lattice(self) -> Lattice | None:
        """Likewise."""
        return self._planner.lattice

    @property
    def lanes(self) -> RouteGraph | None:
        """Likewise."""
        return self._planner.lanes

    @property
    def lane_deviation(self) -> float:
        """Likewise."""
        return self._planner.lane_deviation

    def _reached(self) -> NDArray[np.bool_] | None:
        return np.pad(self._planner.explored(), 1)
