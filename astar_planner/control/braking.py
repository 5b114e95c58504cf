"""Chooses how to steer during an emergency stop.

Told to stop, a base loses its turn rate and its speed each at its own rate. The turn is mostly gone
first, so it leaves the arc that was checked, and may run straight into the wall that it was
turning away from.
"""

import math

from astar_planner.control.collision_monitor import CollisionMonitor
from astar_planner.control.settings import FollowerSettings
from astar_planner.geometry import Velocity


def steered_stop(
    wheels: Velocity, monitor: CollisionMonitor, settings: FollowerSettings, seconds: float
) -> Velocity | None:
    """The next command of a stop that keeps turning, if only that stays clear of the scan."""
    speed, rate = abs(wheels.linear), wheels.angular
    left = speed - settings.max_linear_accel * seconds
    if left <= 0 or not rate:
        return None
    length, duration = settings.braking_distance(wheels.linear), speed / settings.max_linear_accel
    turning = min(abs(rate) / settings.max_angular_accel, duration)
    if monitor.is_arc_clear(length, rate * turning / 2, settings.stop_margin):
        return None
    # On the same arc, and then at the same turn rate, which tightens it.
    for turn, angular in ((rate * duration / 2, rate * left / speed), (rate * duration, rate)):
        if monitor.is_arc_clear(length, turn, 0.0):
            return Velocity(math.copysign(left, wheels.linear), angular)
    return None
