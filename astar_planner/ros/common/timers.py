"""Timers for a node that must keep up with its subscriptions."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer


def repeat(node: Node, pause: float, callback: Callable[[], None]) -> Timer:
    """Calls back repeatedly, with `pause` seconds from the end of one call to the next.

    rclpy takes one message a topic between timers. On a slow computer, a timer that is always due
    would leave TF ever further behind. The time is steady, so it goes on if a simulation pauses.
    """

    def call() -> None:
        callback()
        timer.reset()

    timer = node.create_timer(pause, call, clock=Clock(clock_type=ClockType.STEADY_TIME))
    return timer


def set_pause(timer: Timer, pause: float) -> bool:
    """Changes the pause of a timer from `repeat`, and says whether it was another."""
    if is_new := timer.timer_period_ns != round(pause * 1e9):
        timer.timer_period_ns = round(pause * 1e9)
        timer.reset()
    return bool(is_new)
