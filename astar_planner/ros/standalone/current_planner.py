"""`planner_node`'s planner, kept from goal to goal so that it can reuse its buffers and search."""

from astar_planner.assembly import build_planner, planner_key, planner_name
from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.planner import Planner
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.costmap.placed_sites import PlacedSites
from astar_planner.ros.costmap.speed_mask import SpeedMaskSubscription
from astar_planner.ros.costmap.updater import CostmapUpdater
from astar_planner.settings import Settings
from astar_planner.site_files import Site, load_site, site_key


class CurrentPlanner:
    """A `PlannerProvider`. It builds a planner only for a new costmap or new planner settings."""

    def __init__(
        self, frames: Frames, updater: CostmapUpdater, speed_mask: SpeedMaskSubscription
    ) -> None:
        self._sites, self._updater, self._speed_mask = PlacedSites(frames), updater, speed_mask
        self._planner: Planner | None = None
        self._key: object = None
        self._loaded: tuple[object, Site] | None = None

    def name_for(self, costmap: Costmap, settings: Settings) -> str:
        """The name of the planner that `planner_for` would give."""
        return planner_name(costmap.robot, settings, replans=True)

    def planner_for(self, costmap: Costmap, settings: Settings) -> Planner:
        """A planner on that costmap."""
        if not self._loaded or self._loaded[0] != site_key(settings):
            self._loaded = site_key(settings), load_site(settings)
        frame = self._updater.frame
        site = self._sites.get(self._loaded[1], frame, self._speed_mask.zones_in(frame))
        key = planner_key(costmap.robot, settings, replans=True), site
        if not (self._planner and self._planner.costmap is costmap and key == self._key):
            self._planner, self._key = build_planner(costmap, settings, True, site), key
        return self._planner
