"""Shows the fleet on `/diagnostics`, and as markers for RViz."""

from collections.abc import Mapping

from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from astar_planner.fleet import Fleet, FleetStatus, RobotState
from astar_planner.geometry import describe
from astar_planner.ros.common.diagnostics import OK, WARN, Diagnostics
from astar_planner.ros.common.qos import VOLATILE
from astar_planner.ros.conversions.fleet_markers import ShownRobot, fleet_message
from astar_planner.ros.fleet.robot_link import RobotLink

_TROUBLE = {
    RobotState.UNKNOWN,
    RobotState.BOXED_IN,
    RobotState.NO_ROUTE,
    RobotState.NO_ROOM,
    RobotState.OFF_HEADING,
    RobotState.STALLED,
    RobotState.STOPPING,
}


class FleetReport:
    """There is one status for the whole fleet, and one for each robot."""

    def __init__(
        self, node: Node, diagnostics: Diagnostics, links: Mapping[str, RobotLink]
    ) -> None:
        self._diagnostics, self._links = diagnostics, links
        self._markers = node.create_publisher(MarkerArray, "fleet_markers", VOLATILE)
        self._reported: dict[str, tuple[FleetStatus, str]] = {}
        diagnostics.report(WARN, f"Waiting for a map on {node.resolve_topic_name('map')}")

    def report_states(self, fleet: Fleet) -> None:
        """Publishes and logs what has changed."""
        states = {name: (fleet.status(name), link.fault) for name, link in self._links.items()}
        if states == self._reported:
            return
        unknown = [
            name for name, (status, _) in states.items() if status.state is RobotState.UNKNOWN
        ]
        with self._diagnostics.batched():
            for name, state in states.items():
                if state != self._reported.get(name):
                    self._report_robot(name, *state)
            if unknown:
                text = f"All robots are held until these are seen standing: {', '.join(unknown)}"
                self._diagnostics.report(WARN, text)
            else:
                self._diagnostics.report(OK, "Leading the fleet", {"robots": len(states)})
        self._reported = states

    def draw(self, fleet: Fleet, frame: str, size: float) -> None:
        """Only if anything subscribes. `size` is the height of a letter, in metres."""
        if self._markers.get_subscription_count():
            robots = [
                ShownRobot(
                    name, link.entry.robot.shape, link.pose, link.path, fleet.status(name).goal
                )
                for name, link in self._links.items()
            ]
            self._markers.publish(fleet_message(robots, frame, size))

    def _report_robot(self, name: str, status: FleetStatus, fault: str) -> None:
        text = f"{name}: {status.state.value}"
        if status.state is RobotState.UNKNOWN:
            reason = fault or "it has stopping_time to stop, in case it had an earlier path"
            text = f"{name} holds all robots: {reason}"
        elif fault:
            text += f" ({fault})"
        values = {
            "state": status.state.name.lower(),
            "goal": describe(status.goal) if status.goal else "",
            "trips": status.trips,
        }
        level = WARN if fault or status.state in _TROUBLE else OK
        self._diagnostics.report(level, text, values, part=f"robot {name}")
