"""ROS parameters, made from the settings."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from astar_planner.params.node_settings import SHARED_NAMES
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.spelling import similar_names
from astar_planner.ros.common.error_reporting import reason_of
from astar_planner.ros.common.private_api import parameter_overrides
from astar_planner.settings import Rule

_Value = TypeVar("_Value")


class Parameters(Generic[_Value]):
    """Declares a node's parameters, refuses bad values by name, and passes valid changes on.

    Attributes:
        value: What `read` returned for the current parameters.
        names: The names of the parameters that `read` asked for.

    Raises:
        ValueError: A value given at start-up is bad.
    """

    def __init__(self, node: Node, read: Callable[[ParameterReader], _Value]) -> None:
        self._node, self._read = node, read
        self._is_reading = False
        reader = self._reader({})
        self.value, self.names = read(reader), reader.names
        unshared = parameter_overrides(node).keys() - SHARED_NAMES
        for given, nearest in similar_names(unshared, self.names).items():
            node.get_logger().warning(f"The parameter {given} is ignored. Did you mean {nearest}?")

    def declare_ignored(self) -> set[str]:
        """Declares the given parameters that were not read, and returns their names.

        A request for several parameters gets no value at all if one of them is not declared.
        """
        ignored = parameter_overrides(self._node).keys() - self.names
        for name in ignored:
            if not self._node.has_parameter(name):
                descriptor = ParameterDescriptor(description="Ignored", dynamic_typing=True)
                self._node.declare_parameter(name, descriptor=descriptor)
        return ignored

    def follow(self, apply: Callable[[_Value], None]) -> None:
        """Calls `apply` now and on each change, which it may refuse with a ValueError."""
        self._apply = apply
        apply(self.value)
        self._node.add_on_set_parameters_callback(self._on_set)

    def unfollow(self) -> None:
        """Stops calling `apply` on changes."""
        self._node.remove_on_set_parameters_callback(self._on_set)

    def _reader(self, changes: Mapping[str, object]) -> ParameterReader:
        """Reads the parameters as they will be after `changes`."""
        return ParameterReader(
            partial(_look_up, self._node, changes), parameter_overrides(self._node)
        )

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._is_reading:  # rclpy takes a declaration for a change
            return SetParametersResult(successful=True)
        self._is_reading = True
        try:
            changed = self._read(self._reader({item.name: item.value for item in parameters}))
            self._apply(changed)
        except Exception as error:  # the caller must still get its answer
            self._apply(self.value)
            return SetParametersResult(successful=False, reason=reason_of(error))
        finally:
            self._is_reading = False
        self.value = changed
        return SetParametersResult(successful=True)


def _look_up(
    node: Node, changes: Mapping[str, object], name: str, rule: Rule, default: object
) -> object:
    """A parameter's value after `changes`. Declares the parameter if it is new."""
    try:
        if not node.has_parameter(name):
            initial = list(default) or [""] if isinstance(default, tuple) else default
            node.declare_parameter(name, initial, _descriptor(rule))
    except ParameterException as error:
        raise ValueError(f"{name} must be {rule.allowed}") from error
    value = changes.get(name, node.get_parameter_or(name).value)
    # ROS reads `[]` as unset. In a file, it is also how people write that there is no footprint.
    is_empty = rule.kind is tuple or (rule.kind is str and name not in changes)
    return rule.kind() if value is None and is_empty else value


def _descriptor(rule: Rule) -> ParameterDescriptor:
    # Types are checked by the rule instead of by rclpy, which would refuse `1` for `1.0`.
    descriptor = ParameterDescriptor(
        description=rule.help, additional_constraints=rule.allowed, dynamic_typing=True
    )
    if rule.limits and math.isfinite(rule.limits[1]):
        low, high = map(rule.kind, rule.limits)
        if rule.kind is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
