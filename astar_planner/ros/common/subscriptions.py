"""Subscriptions whose topics can change with the parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription


@dataclass(frozen=True)
class SubscriptionSpec:
    """The arguments of `Node.create_subscription`."""

    kind: type
    topic: str
    qos: QoSProfile
    callback: Callable[[Any], None] = field(compare=False)


class Subscriptions:
    """A set of subscriptions that is replaced as a whole."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._open: dict[str, tuple[SubscriptionSpec, Subscription]] = {}

    def update(self, wanted: Mapping[str, SubscriptionSpec]) -> None:
        """Keeps, creates and destroys subscriptions to match. Errors name the key of `wanted`.

        Raises:
            ValueError: ROS refuses a topic's name, or knows it with another type.
        """
        for name in [name for name, (old, _) in self._open.items() if wanted.get(name) != old]:
            self._node.destroy_subscription(self._open.pop(name)[1])
        for name, new in wanted.items():
            if name not in self._open:
                try:
                    self._check_type(new)
                    made = self._node.create_subscription(
                        new.kind, new.topic, new.callback, new.qos
                    )
                except Exception as error:  # rclpy's exceptions share no base class
                    reason = str(error).partition("\n")[0].rstrip(":")
                    raise ValueError(f"{name}: cannot read {new.topic!r}: {reason}") from error
                self._open[name] = new, made

    def _check_type(self, spec: SubscriptionSpec) -> None:
        """Fast DDS refuses a second type on one topic. Cyclone DDS would just deliver nothing."""
        topic = self._node.resolve_topic_name(spec.topic)
        for other in (*self._node.subscriptions, *self._node.publishers):
            if other.topic_name == topic and other.msg_type is not spec.kind:
                raise ValueError(f"the node already uses it for {other.msg_type.__name__}")
