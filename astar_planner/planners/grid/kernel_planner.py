"""A grid planner whose search is one compiled `Kernel`."""

from abc import abstractmethod
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._informed import InformedSearch
from astar_planner.planners.grid._kernel import Kernel
from astar_planner.planners.grid.grid_planner import GridPlanner, GridRoute
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

_Kernel = TypeVar("_Kernel", bound=Kernel)


class KernelPlanner(GridPlanner, Generic[_Kernel]):
    """Keep one for many queries: it reuses its kernel's memory."""

    def __init__(
        self,
        costmap: Costmap,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._kernel_tracker: ChangeTracker[_Kernel] = ChangeTracker(costmap)

    @abstractmethod
    def _new_kernel(self) -> _Kernel:
        """For the terrain as it now is."""

    def _new_informed_search(self, slack: float = 0) -> InformedSearch:
        radius = self._costmap.robot.circumscribed_radius / self._costmap.grid.resolution
        return InformedSearch(self.terrain, self._cost_weight, radius, slack)

    def _begin(self, kernel: _Kernel, start: Cell, goal: Cell) -> None:
        for box in self._kernel_tracker.changes():
            kernel.take_changes(box)
        kernel.begin(start, goal)

    def _kernel(self) -> _Kernel:
        """The last one, unless the map's geometry has changed since."""
        return self._kernel_tracker.get(self._new_kernel)

    def _forget(self) -> None:
        self._kernel_tracker.reset()

    def _reached(self) -> NDArray[np.bool_] | None:
        kernel = self._kernel_tracker.current
        return kernel.reached() if kernel else None

    def _expanded_so_far(self) -> int:
        return self._expanded + self._kernel().expanded

    def _search(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        kernel = self._kernel()
        self._begin(kernel, start, goal)
        return self._run(kernel, termination)
