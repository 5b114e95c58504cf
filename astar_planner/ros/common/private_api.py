"""Every use of a private or undocumented part of rclpy, each with its reason.

Check this file first when a new ROS release breaks a node.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from geometry_msgs.msg import Point
from rclpy.clock import Clock
from rclpy.exceptions import InvalidHandle
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.subscription import Subscription

_HAS_CHECK_FIELDS = "_check_fields" in Point.__slots__  # since Iron


def parameter_overrides(node: Node) -> dict[str, object]:
    """The values that files and the command line give the node, declared or not.

    rclpy has no public way to list them short of declaring them all, unchecked.
    """
    return {name: given.value for name, given in node._parameter_overrides.items()}


def uninitialised_message(kind: Any) -> Any:
    """A message with no field set. The caller must set them all.

    The constructor builds a default for each field, even one that is passed in, and that is most
    of the time that a long path takes.
    """
    message = kind.__new__(kind)
    if _HAS_CHECK_FIELDS:
        message._check_fields = False
    return message


def has_stuck_callback_group(executor: Executor, unscheduled: object) -> bool:
    """Whether a group other than `unscheduled` counts as busy, though no callback is running.

    If rclpy raises while it takes a message, it never releases that callback's group, and the node
    receives nothing more. Only the executor's own scheduling test shows that.
    """
    return not all(
        executor.can_execute(entity)
        for node in executor.get_nodes()
        for entity in (*node.subscriptions, *node.services, *node.timers, *node.waitables)
        if entity.callback_group is not unscheduled
    )


def wrap_service_callback(node: Node, kind: type, wrapper: Callable[..., Any]) -> None:
    """Has the node's services of that type call `wrapper(original, request, response)`.

    rclpy makes the lifecycle services itself, with no hook for their errors. On Humble and Jazzy,
    a request for an invalid transition raises out of `spin`.
    """
    for service in node.services:
        if service.srv_type is kind:
            service.callback = partial(wrapper, service.callback)


class WallClockNode:
    """A proxy for a node, whose `get_clock` gives the system clock.

    `ActionServer` takes no clock, and expires results on its node's. While a simulation is paused,
    it would keep them all.
    """

    def __init__(self, node: Node) -> None:
        self._node, self._clock = node, Clock()

    def get_clock(self) -> Clock:
        """The system clock."""
        return self._clock

    def __getattr__(self, name: str) -> Any:
        return getattr(self._node, name)


def take_waiting(subscription: Subscription, most: int) -> list[Any]:
    """The messages that wait in its queue. rclpy has no public way to take them."""
    messages: list[Any] = []
    with suppress(InvalidHandle), subscription.handle:  # another thread may have destroyed it
        while len(messages) < most and (
            taken := subscription.handle.take_message(subscription.msg_type, False)
        ):
            messages.append(taken[0])
    return messages
