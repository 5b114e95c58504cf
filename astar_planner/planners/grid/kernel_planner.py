"""A grid planner whose search is one compiled `Kernel`."""

from abc import abstractmethod
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._kernel import Kernel
from astar_planner.planners.grid.grid_planner import GridPlanner, GridRoute
from astar_planner.search.termination import TerminationCondition

_Kernel = TypeVar("_Kernel", bound=Kernel)


class KernelPlanner(GridPlanner, Generic[_Kernel]):
    """Keep one for many queries: it reuses its kernel's memory."""

    _kept: _Kernel | None = None

    @abstractmethod
    def _new_kernel(self) -> _Kernel:
        """For the terrain as it now is."""

    def _begin(self, kernel: _Kernel, start: Cell, goal: Cell) -> None:
        kernel.begin(start, goal)

    def _kernel(self) -> _Kernel:
        """The last one, unless the map's geometry has changed since."""
        if not (self._kept and self._kept.source is self.terrain):
            self._kept = None  # frees the old one first
            self._kept = self._new_kernel()
        return self._kept

    def _forget(self) -> None:
        self._kept = None

    def _reached(self) -> NDArray[np.bool_] | None:
        return self._kept.reached() if self._kept and self._kept.source is self.terrain else None

    def _expanded_so_far(self) -> int:
        assert self._kept
        return self._expanded + self._kept.expanded

    def _search(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        kernel = self._kernel()
        self._begin(kernel, start, goal)
        return self._run(kernel, termination)

    def _run(self, kernel: Kernel, termination: TerminationCondition) -> GridRoute | None:
        self._expanded -= kernel.expanded  # which are counted already, if this is a later round
        try:
            while not kernel.advance(termination.expansions_between_checks):
                termination.check()
        finally:
            self._expanded += kernel.expanded
        found = kernel.route()
        return GridRoute(*found, kernel.bound()) if found else None
