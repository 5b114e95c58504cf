"""`planner_node`'s planner, kept from goal to goal so that it can reuse its buffers and search."""

from astar_planner.assembly import build_planner, planner_key, planner_name
from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.planner import Planner
from astar_planner.settings import Settings


class CurrentPlanner:
    """A `PlannerProvider`. It builds a planner only for a new costmap or new planner settings."""

    def __init__(self) -> None:
        self._planner: Planner | None = None
        self._key: tuple[object, ...] = ()

    def name_for(self, costmap: Costmap, settings: Settings) -> str:
        """The name of the planner that `planner_for` would give."""
        return planner_name(costmap.robot, settings, replans=True)

    def planner_for(self, costmap: Costmap, settings: Settings) -> Planner:
        """A planner on that costmap."""
        key = planner_key(costmap.robot, settings, replans=True)
        if not (self._planner and self._planner.costmap is costmap and key == self._key):
            self._planner, self._key = build_planner(costmap, settings, replans=True), key
        return self._planner
