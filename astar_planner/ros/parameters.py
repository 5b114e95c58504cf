"""ROS parameters, made from the settings."""

from collections.abc import Callable, Mapping
from typing import TypeAlias, TypeVar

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
from astar_planner.ros.node_settings import NodeSettings, SourceSettings
from astar_planner.settings import Rule, SettingGroup

Sources: TypeAlias = Mapping[str, SourceSettings]
_Group = TypeVar("_Group", bound=SettingGroup)


class Parameters:
    """Declares a node's parameters, refuses bad values by name, and reports good changes.

    Raises:
        ValueError: A value given at start-up is bad.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._is_declaring = False
        self.settings, self.sources = self._read({})

    def follow(self, apply: Callable[[NodeSettings, Sources], None]) -> None:
        """Calls `apply` now and on each change, which it may refuse with a ValueError."""
        self._apply = apply
        apply(self.settings, self.sources)
        self._node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._is_declaring:
            return SetParametersResult(successful=True)
        try:
            changed = self._read({parameter.name: parameter.value for parameter in parameters})
            self._apply(*changed)
        except ValueError as error:
            self._apply(self.settings, self.sources)
            return SetParametersResult(successful=False, reason=str(error))
        self.settings, self.sources = changed
        return SetParametersResult(successful=True)

    def _read(self, changes: Mapping[str, object]) -> tuple[NodeSettings, Sources]:
        settings = self._read_group(NodeSettings, "", changes)
        build_robot(settings, cell_size=0.0)  # refuses a bad footprint now, not at the next map
        names = settings.observation_sources.split()
        if bad := [name for name in names if not name.replace("-", "_").isidentifier()]:
            raise ValueError(f"observation_sources must be names with spaces between, got {bad}")
        sources = {name: self._read_group(SourceSettings, f"{name}.", changes) for name in names}
        return settings, sources

    def _read_group(
        self, group: type[_Group], prefix: str, changes: Mapping[str, object]
    ) -> _Group:
        values = {}
        for field, rule in group.rules().items():
            name = prefix + (rule.ros_name or field)
            if not self._node.has_parameter(name):
                self._declare(name, getattr(group, field), rule)
            value = changes.get(name, self._node.get_parameter_or(name).value)
            values[field] = rule.check(name, value)
        try:
            return group(**values)
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None

    def _declare(self, name: str, default: object, rule: Rule) -> None:
        self._is_declaring = True  # rclpy takes a declaration for a change
        try:
            self._node.declare_parameter(name, default, _descriptor(rule))
        except ParameterException as error:
            raise ValueError(f"{name} must be {rule.allowed}") from error
        finally:
            self._is_declaring = False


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
