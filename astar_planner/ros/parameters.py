"""ROS parameters, made from the settings."""

from collections.abc import Callable, Mapping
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

from astar_planner.settings import Rule, SettingGroup

_Group = TypeVar("_Group", bound=SettingGroup)
_Value = TypeVar("_Value")


class Reader:
    """A node's parameters as they will be after `changes`. It declares those that are new."""

    def __init__(self, node: Node, changes: Mapping[str, object]) -> None:
        self._node, self._changes = node, changes

    def group(self, kind: type[_Group], prefix: str = "") -> _Group:
        """Raises a ValueError that names the parameter at fault."""
        values = {}
        for field, rule in kind.rules().items():
            name = prefix + (rule.ros_name or field)
            if not self._node.has_parameter(name):
                try:
                    self._node.declare_parameter(name, getattr(kind, field), _descriptor(rule))
                except ParameterException as error:
                    raise ValueError(f"{name} must be {rule.allowed}") from error
            value = self._changes.get(name, self._node.get_parameter_or(name).value)
            values[field] = rule.check(name, value)
        try:
            return kind(**values)
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None


class Parameters(Generic[_Value]):
    """Refuses bad values by name, and reports good changes.

    Attributes:
        value: What `read` makes of the parameters.

    Raises:
        ValueError: A value given at start-up is bad.
    """

    def __init__(self, node: Node, read: Callable[[Reader], _Value]) -> None:
        self._node, self._read = node, read
        self._is_reading = False
        self.value = read(Reader(node, {}))

    def follow(self, apply: Callable[[_Value], None]) -> None:
        """Calls `apply` now and on each change, which it may refuse with a ValueError."""
        self._apply = apply
        apply(self.value)
        self._node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._is_reading:  # rclpy takes a declaration for a change
            return SetParametersResult(successful=True)
        self._is_reading = True
        try:
            changed = self._read(Reader(self._node, {item.name: item.value for item in parameters}))
            self._apply(changed)
        except ValueError as error:
            self._apply(self.value)
            return SetParametersResult(successful=False, reason=str(error))
        finally:
            self._is_reading = False
        self.value = changed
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
