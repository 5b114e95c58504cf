"""Puts a site's lanes into the map's frame by TF, and adds the speed zones from a topic."""

import functools

from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.ros.common.frames import Frames
from astar_planner.site_files import Site


class PlacedSites:
    """As in Nav2's route server, a graph is placed once and then stays where it is."""

    def __init__(self, frames: Frames) -> None:
        self._frames, self._in_frame = frames, functools.lru_cache(16)(self._place)

    def get(self, site: Site, map_frame: str, zones: SpeedZones | None) -> Site:
        """A speed mask from a file wins. Raises a ValueError while TF lacks the graph's frame."""
        return self._in_frame(site, map_frame)._replace(speed_zones=site.speed_zones or zones)

    def _place(self, site: Site, map_frame: str) -> Site:
        return site.in_frame(
            map_frame, lambda own: self._frames.pose_of(own, map_frame, "route_graph")
        )
