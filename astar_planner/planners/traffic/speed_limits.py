"""The speed limits that zones and lanes set along a path."""

from typing import NamedTuple

import numpy as np

from astar_planner.geometry import Floats
from astar_planner.graphs.map_matching import followed_edges
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.speed_zones import SpeedZones


class SpeedLimits(NamedTuple):
    """A lane's limit holds for a path that follows it within `lane_deviation` metres."""

    top_speed: float
    zones: SpeedZones | None
    lanes: RouteGraph | None
    lane_deviation: float

    def along(self, poses: Floats) -> Floats:
        """In m/s, for each pose."""
        limits = np.full(len(poses), self.top_speed)
        if self.zones:
            limits = self.zones.limits_at(poses, self.top_speed)
        if self.lanes and len(poses) > 1:
            speeds = self.lanes.speeds(self.top_speed)
            steps, edges = followed_edges(
                self.lanes, speeds < self.top_speed, poses[:-1], poses[1:], self.lane_deviation
            )
            for ends in (steps, steps + 1):
                np.minimum.at(limits, ends, speeds[edges])
        return limits

    def places(self, poses: Floats) -> Floats:
        """The x, y and limit of each pose that has one, as `Follower.set_speed_limits` takes."""
        limits = self.along(poses)
        places: Floats = np.column_stack([poses[:, :2], limits])[limits < self.top_speed]
        return places
