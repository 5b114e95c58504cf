"""Runs a node's process: start-up, signals, spinning and shutdown."""

import gc
import signal
import sys
from collections.abc import Callable, Sequence

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from astar_planner.errors import PlanningError
from astar_planner.ros.common.error_reporting import print_traceback
from astar_planner.ros.common.polling import POLLED, poll_the_clock
from astar_planner.ros.common.private_api import has_stuck_callback_group

_SIGNAL_SECONDS = 1.0  # for which an idle node may not notice a signal
_MAX_FAILURES_IN_A_ROW = 100  # beyond this, ROS itself is taken to have failed


def run(
    make_node: Callable[[], Node],
    name: str,
    argv: Sequence[str] | None,
    survives_exceptions: bool = False,
) -> int:
    """Spins the node until it is stopped or loses its terminal, and returns the exit status.

    An exception in a callback ends it too, unless it `survives_exceptions`. A node that drives
    the robot must end, as its shutdown commands zero velocity.
    """
    # rclpy's own handlers would shut ROS down before the node has sent its last messages.
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP):
        if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
            continue  # under nohup
        signal.signal(number, lambda received, _: stop_signals.append(received))
    try:
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    except (ValueError, RuntimeError, OSError, PlanningError, ParameterException) as error:
        print(f"{name}: error:", *str(error).splitlines(), file=sys.stderr)
        rclpy.try_shutdown()
        return 2

    # By default, each callback would wait 5 ms or more for a worker thread to give up the GIL.
    sys.setswitchinterval(0.0005)
    executor = SingleThreadedExecutor()
    for each in (node, *getattr(node, "hosted_nodes", ())):
        poll_the_clock(each)
        executor.add_node(each)
    gc.freeze()  # or each full collection would hold the GIL to walk all the imported modules
    failures = 0
    try:
        while not stop_signals:
            try:
                executor.spin_once(timeout_sec=_SIGNAL_SECONDS)
                failures = 0
            except Exception as error:
                failures += 1
                if (
                    not survives_exceptions
                    or failures > _MAX_FAILURES_IN_A_ROW
                    or has_stuck_callback_group(executor, POLLED)
                ):
                    raise
                print_traceback(error)
    finally:
        # `ros2 launch` follows the terminal's Ctrl-C with one of its own.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        node.destroy_node()  # which may spin, to answer the last requests
        executor.shutdown()
        rclpy.try_shutdown()
    return 0
