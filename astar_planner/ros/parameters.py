"""ROS parameters, made from the settings."""

import dataclasses
from collections.abc import Callable, Iterable

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from astar_planner.assembly import build_robot
from astar_planner.ros.node_settings import NodeSettings
from astar_planner.settings import Rule


class Parameters:
    """Declares a node's parameters, refuses bad values by name, and reports good changes.

    Raises:
        ValueError: A value given at start-up is bad.
    """

    def __init__(self, node: Node, on_change: Callable[[NodeSettings], None]) -> None:
        self._on_change = on_change
        self._fields = {rule.ros_name or name: name for name, rule in NodeSettings.rules().items()}
        self.settings = NodeSettings()
        self.settings = self._with([self._declare(node, name) for name in self._fields])
        node.add_on_set_parameters_callback(self._on_set)

    def _declare(self, node: Node, name: str) -> Parameter:
        field = self._fields[name]
        rule = NodeSettings.rules()[field]
        try:
            return node.declare_parameter(name, getattr(NodeSettings, field), _descriptor(rule))
        except ParameterException as error:
            raise ValueError(f"{name} must be {rule.allowed}") from error

    def _with(self, parameters: Iterable[Parameter]) -> NodeSettings:
        rules = NodeSettings.rules()
        changes = {
            field: rules[field].check(parameter.name, parameter.value)
            for parameter in parameters
            if (field := self._fields.get(parameter.name))
        }
        settings = dataclasses.replace(self.settings, **changes)
        build_robot(settings, cell_size=0.0)  # refuses a bad footprint now, not at the next map
        return settings

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self._with(parameters)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if settings != self.settings:
            self.settings = settings
            self._on_change(settings)
        return SetParametersResult(successful=True)


def _descriptor(rule: Rule) -> ParameterDescriptor:
    # Types are checked by the rule instead of by rclpy, which would refuse `1` for `1.0`.
    descriptor = ParameterDescriptor(
        description=rule.help, additional_constraints=rule.allowed, dynamic_typing=True
    )
    if rule.limits:
        low, high = map(rule.kind, rule.limits)
        if rule.kind is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
