"""Passes the robot's shape and frame from `planner_node` to `follower_node`, so that they agree."""

from collections.abc import Mapping

from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from astar_planner.params.node_settings import FollowerNodeSettings, NodeSettings
from astar_planner.params.parameter_file import ROBOT_PARAMETERS, SHAPE_PARAMETERS
from astar_planner.ros.common.diagnostics import WARN, Diagnostics
from astar_planner.ros.common.private_api import parameter_overrides

_TOPIC, _PART = "robot_parameters", "robot"
# Two are kept, so that a follower that starts late sees that there has been a change.
_QOS = QoSProfile(depth=2, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class RobotPublisher:
    """The planner's side. It publishes the first values, and then each change."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(ParameterEvent, _TOPIC, _QOS)
        self._name = node.get_fully_qualified_name()
        self._sent: dict[str, object] = {}

    def publish(self, settings: NodeSettings) -> None:
        """Publishes the robot's parameters, unless they are those last sent."""
        values = {name: getattr(settings, name) for name in ROBOT_PARAMETERS}
        if values != self._sent:
            self._sent = values
            messages = [parameter.to_parameter_msg() for parameter in _parameters(values)]
            self._publisher.publish(ParameterEvent(node=self._name, changed_parameters=messages))


class RobotSubscription:
    """The follower's side. It sets the node's own parameters to the planner's.

    A shape or a frame that the follower was given itself stands, with a warning if the planner's
    differs, until the planner's changes.
    """

    def __init__(self, node: Node, diagnostics: Diagnostics) -> None:
        self._node, self._diagnostics = node, diagnostics
        self._planners: dict[str, object] = {}
        callback = diagnostics.reporting_errors("The planner's robot", self._on_message)
        node.create_subscription(ParameterEvent, _TOPIC, callback, _QOS)

    def compare(self, settings: FollowerNodeSettings) -> None:
        """Warns for as long as the follower's robot is not the planner's."""
        self._settings = settings
        if differences := [
            f"{name} is {getattr(settings, name)!r} here and {value!r} there"
            for name, value in self._planners.items()
            if value != getattr(settings, name)
        ]:
            text = f"The robot differs from the planner's: {', '.join(differences)}"
            self._diagnostics.report(WARN, text, part=_PART)
        else:
            self._diagnostics.report_recovery(_PART, "The robot is the planner's")

    def _on_message(self, message: ParameterEvent) -> None:
        received = {
            p.name: Parameter.from_parameter_msg(p).value for p in message.changed_parameters
        }
        if missing := [name for name in ROBOT_PARAMETERS if name not in received]:
            raise ValueError(f"it has no {missing[0]}")
        before, self._planners = self._planners, {name: received[name] for name in ROBOT_PARAMETERS}
        changes: dict[str, object] = {}
        for names in (SHAPE_PARAMETERS, ("robot_base_frame",)):
            has_changed = before and any(before[name] != received[name] for name in names)
            if has_changed or not (before or any(map(self._is_given, names))):
                changes |= {name: received[name] for name in names}
        result = self._node.set_parameters_atomically(_parameters(changes))
        self.compare(self._settings)
        if not result.successful:
            raise ValueError(result.reason)

    def _is_given(self, name: str) -> bool:
        is_default = getattr(self._settings, name) == getattr(FollowerNodeSettings, name)
        return not is_default or name in parameter_overrides(self._node)


def _parameters(values: Mapping[str, object]) -> list[Parameter]:
    return [Parameter(name, value=value) for name, value in values.items()]
