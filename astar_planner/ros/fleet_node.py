"""`fleet_node`: each robot's goal and pose in, and as much path as is safe to drive out."""

import sys
from collections.abc import Sequence
from functools import partial

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from astar_planner.fleet import Fleet
from astar_planner.params.fleet_settings import FleetSetup, read_fleet_node
from astar_planner.planners.traffic.rules import TrafficRules
from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.parameters import Parameters
from astar_planner.ros.common.polling import robot_seconds
from astar_planner.ros.common.process import run
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.common.timers import repeat
from astar_planner.ros.conversions.grids import FramedMap, map_from_message
from astar_planner.ros.fleet.fleet_report import FleetReport
from astar_planner.ros.fleet.goal_inputs import GoalInputs
from astar_planner.ros.fleet.robot_link import RobotLink
from astar_planner.ros.fleet.zone_inputs import ZoneInputs
from astar_planner.viz.view import viewport_of

_PERIOD, _DRAWING_PERIOD = 0.1, 0.2  # seconds


class FleetNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """It sends nothing as it ends, as each robot may safely drive to the end of its path."""

    def __init__(self) -> None:
        super().__init__("fleet_node")
        parameters = Parameters(self, read_fleet_node)
        self._setup = setup = parameters.value
        self._site = setup.load_site()
        self._diagnostics = diagnostics = Diagnostics(self, "fleet")
        self._links = {
            name: RobotLink(self, entry, setup.settings) for name, entry in setup.robots.items()
        }
        self._goals = GoalInputs(self, diagnostics, self._links)
        sides = setup.settings.keep_to, setup.settings.max_corridor_width
        self._traffic = TrafficRules(None, self._site.one_way_zones, *sides)
        frames = next(iter(self._links.values())).frames
        self._zones = ZoneInputs(self, frames, diagnostics, self._traffic)
        self._report = FleetReport(self, diagnostics, self._links)
        self._fleet: Fleet | None = None
        self._map: FramedMap | None = None
        self._letter_height = 0.0
        on_map = diagnostics.reporting_errors("Map", self._on_map)
        self.create_subscription(OccupancyGrid, "map", on_map, TRANSIENT_LOCAL)
        parameters.follow(self._refuse_changes)
        repeat(self, _PERIOD, self._tick)
        repeat(self, _DRAWING_PERIOD, self._draw)

    def _refuse_changes(self, setup: FleetSetup) -> None:
        if setup != self._setup:
            raise ValueError("the fleet's parameters can only be set at start-up")

    def _on_map(self, message: OccupancyGrid) -> None:
        new, old = map_from_message(message), self._map
        if old and new.frame != old.frame:
            raise ValueError(f"it is in frame '{new.frame}', but the fleet is in '{old.frame}'")
        if new.equals(old):
            return
        lanes = self._site.in_frame(new.frame).lanes
        if self._fleet:
            self._fleet.set_map(new.grid, lanes)
        else:
            robots = {name: entry.robot for name, entry in self._setup.robots.items()}
            self._fleet = Fleet(
                new.grid, robots, lanes, self._setup.settings, traffic=self._traffic
            )
        self._map, self._letter_height = new, viewport_of(new.grid).letter_height

    def _tick(self) -> None:
        if self._fleet and self._map:
            self._lead(self._fleet, self._map.frame)
        for link in self._links.values():
            link.update()

    def _lead(self, fleet: Fleet, frame: str) -> None:
        for name, link in self._links.items():
            link.report_pose(frame, partial(fleet.set_pose, name))
        if self._zones.hand_over(fleet, frame):
            self._goals.hand_over(fleet, frame)
            for name, path in fleet.step(robot_seconds(self)).items():
                self._links[name].send(path, frame, fleet.speed_limits(name).places(path))
        self._report.report_states(fleet)

    def _draw(self) -> None:
        if self._fleet and self._map:
            self._report.draw(self._fleet, self._map.frame, self._letter_height)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(FleetNode, "fleet_node", argv)


if __name__ == "__main__":
    sys.exit(main())
