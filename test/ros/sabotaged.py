"""Runs a node in which a test can set off faults. Goals without these yaws are served as ever.

python sabotaged.py EXECUTABLE [ARGUMENTS]
"""

import ctypes
import gc
import math
import os
import runpy
import sys
import threading
import time

# Goal yaws. The planner raises, and stays broken until it drops its kept state; its search is
# slow; or all the node's diagnostics raise for a second.
RAISES, SLOW, VERY_SLOW, MUTES = 1.0, 2.0, 2.5, 3.0
DELAYS = {SLOW: 0.2, VERY_SLOW: 2.0}  # seconds
BAD_FRAME = "sabotage"  # of a map or a scan, or of a goal: reading it raises
BAD_CALLBACK, BAD_TAKE = "bad_callback", "bad_take"  # topics of std_msgs/Empty
USED_WHEN_BROKEN = "a broken planner was used again"


class SabotageError(Exception):
    pass


def fail(*_):
    raise SabotageError


def sabotage():
    from rclpy.executors import Executor
    from std_msgs.msg import Empty

    from astar_planner import assembly
    from astar_planner.errors import PlanningCancelledError
    from astar_planner.ros.common import diagnostics
    from astar_planner.ros.conversions import poses

    build_planner, frame_of = assembly.build_planner, poses.frame_of
    make_diagnostics, report = diagnostics.Diagnostics.__init__, diagnostics.Diagnostics.report
    take = Executor._take_subscription
    muted_until = 0.0

    def build_sabotaged_planner(*arguments, **options):
        planner = build_planner(*arguments, **options)
        plan, search, forget, is_broken = planner.plan, planner._plan, planner._forget, False

        def sabotaged_search(query):
            nonlocal is_broken
            if is_broken:
                raise SabotageError(USED_WHEN_BROKEN)
            if is_broken := round(query.goal.yaw, 6) == RAISES:
                raise SabotageError(f"at {query.goal.x:.6f}")
            return search(query)

        def forget_and_mend():
            nonlocal is_broken
            is_broken = False
            forget()

        def sabotaged_plan(start, goal, tolerance=0.0, timeout=None, cancel=None):
            nonlocal muted_until
            yaw = round(goal[2], 6)
            if yaw == MUTES and not muted_until:
                muted_until = time.monotonic() + 1
            for _ in range(math.ceil(DELAYS.get(yaw, 0) / 0.02)):
                if cancel and cancel():
                    raise PlanningCancelledError
                time.sleep(0.02)
            return plan(start, goal, tolerance, timeout, cancel)

        planner.plan = sabotaged_plan
        planner._plan, planner._forget = sabotaged_search, forget_and_mend
        return planner

    def make_sabotaged_diagnostics(self, node, job):
        make_diagnostics(self, node, job)
        for topic in (BAD_CALLBACK, BAD_TAKE):
            node.create_subscription(Empty, topic, fail, 1)

    for module in list(sys.modules.values()):  # the package's own imports have bound it already
        if vars(module).get("build_planner") is build_planner:
            module.build_planner = build_sabotaged_planner
    poses.frame_of = lambda header: fail() if header.frame_id == BAD_FRAME else frame_of(header)
    diagnostics.Diagnostics.__init__ = make_sabotaged_diagnostics
    diagnostics.Diagnostics.report = lambda *arguments, **options: (
        fail() if time.monotonic() < muted_until else report(*arguments, **options)
    )
    Executor._take_subscription = lambda self, subscription: (
        fail() if subscription.topic == BAD_TAKE else take(self, subscription)
    )


def return_unused_memory():
    """Or the process's size would show its busiest moment so far, and not what it keeps."""
    while True:
        time.sleep(5)
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)


if __name__ == "__main__":
    if "SOAK_SECONDS" in os.environ:
        threading.Thread(target=return_unused_memory, daemon=True).start()
    sabotage()
    runpy.run_module(f"astar_planner.ros.{sys.argv[1]}", run_name="__main__")
