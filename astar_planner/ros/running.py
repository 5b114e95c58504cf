"""The life of a node's process."""

import gc
import signal
import sys
from collections.abc import Callable, Sequence

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from astar_planner.errors import PlanningError


def run(make_node: Callable[[], Node], name: str, argv: Sequence[str] | None) -> int:
    """Spins the node until it is stopped or loses its terminal, and returns the exit status."""
    # rclpy's own handlers would shut ROS down before the node has said its last.
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP):
        if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
            continue  # under nohup
        signal.signal(number, lambda received, _: stop_signals.append(received))
    try:
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    except (ValueError, RuntimeError, OSError, PlanningError) as error:
        print(f"{name}: error:", *str(error).splitlines(), file=sys.stderr)
        rclpy.try_shutdown()
        return 2

    # By default, each callback would wait 5 ms or more for a worker thread to give up the GIL.
    sys.setswitchinterval(0.0005)
    executor = SingleThreadedExecutor()
    for each in (node, *getattr(node, "hosted_nodes", ())):
        executor.add_node(each)
    gc.freeze()  # or each full collection would hold the GIL to walk all the imported modules
    try:
        while not stop_signals:
            executor.spin_once(timeout_sec=0.1)
    finally:
        # `ros2 launch` follows the terminal's Ctrl-C with one of its own.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        executor.shutdown()
        node.destroy_node()
        rclpy.try_shutdown()
    return 0
