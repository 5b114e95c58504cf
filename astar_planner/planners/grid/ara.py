"""ARA*, the anytime A*. `_informed.pyx` has the paper."""

from collections.abc import Callable
from contextlib import suppress

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningTimeoutError
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._informed import InformedSearch
from astar_planner.planners.grid.kernel_planner import KernelPlanner
from astar_planner.planners.planner import Plan, Query
from astar_planner.settings import Settings, checked

_LEAST_WORTHWHILE_WEIGHT = 1.03  # below it, a round does nearly all of the optimal one's work


class ARAStar(KernelPlanner[InformedSearch]):
    """Finds a path quickly, then better ones until it has the best, or `timeout` has run out.

    It returns the best so far, whose `bound` says how far from the least cost it may be.

    Args:
        costmap, cost_weight, smooth: As for every grid planner.
        initial_weight: The first path costs at most this times the least.
        on_path: Called with each plan that is cheaper or has a tighter bound, the last included.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0, 100, 0], [0, 0, 0]], resolution=1), Robot(radius=0))
    >>> plan = ARAStar(costmap, cost_weight=0).plan(Pose(0.5, 0.5), Pose(2.5, 0.5), timeout=0.5)
    >>> plan.cost, plan.bound
    (4.0, 1.0)
    """

    def __init__(
        self,
        costmap: Costmap,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
        *,
        initial_weight: float = Settings.initial_weight,
        on_path: Callable[[Plan], object] | None = None,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._initial_weight = checked("initial_weight", initial_weight)
        self._on_path = on_path

    def _new_kernel(self) -> InformedSearch:
        return self._new_informed_search()

    def _begin(self, kernel: InformedSearch, start: Cell, goal: Cell) -> None:
        super()._begin(kernel, start, goal)
        kernel.set_weight(self._initial_weight)

    def _plan(self, query: Query) -> Plan:
        escape, goal, best = self._find_route(query)
        kernel, termination = self._kernel(), query.termination
        with suppress(PlanningTimeoutError):
            while best.bound and best.bound > 1:
                if self._on_path:
                    self._on_path(self._plan_along(query, escape, goal, best))
                termination.check()
                weight = (best.bound + 1) / 2
                kernel.set_weight(weight if weight > _LEAST_WORTHWHILE_WEIGHT else 1)
                route = self._timed(self._run, kernel, termination)
                assert route
                # A bound holds for the route of its round, and so for any that costs no more.
                best = route if route.cost <= best.cost else best._replace(bound=route.bound)
        plan = self._plan_along(query, escape, goal, best)
        if self._on_path and plan.bound == 1:
            self._on_path(plan)
        return plan
