"""Keeps a robot on its last route when every request must get a whole path from where it stands."""

import math

import numpy as np

from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.navigation.navigator import NavigationSettings
from astar_planner.navigation.progress import Progress
from astar_planner.planners.planner import Planner
from astar_planner.planners.stopping import Cancel

_JOIN_AHEAD = 1.5  # metres; room for a car to shift sideways
_JOIN_SECONDS = 0.25
_SHARES = np.linspace(0, 1, 256)


def steadied(
    old: Floats, fresh: Floats, joiner: Planner, settings: NavigationSettings, cancel: Cancel | None
) -> Floats:
    """`fresh`, unless it goes another way than `old` and saves too little by that.

    The answer is then a join from the start of `fresh` onto `old`, and the rest of `old`.
    """
    costmap, start = joiner.costmap, Pose(*fresh[0].tolist())
    progress = Progress(old)
    deviation = progress.advance(start)
    rest = progress.remaining
    # Two ways round an obstacle are at least the robot's width apart.
    is_same_way = _gap_between(rest, fresh) <= deviation + costmap.robot.radius
    if is_same_way or deviation > settings.max_route_deviation:
        return fresh

    junction = min(int(np.searchsorted(distances_along(rest), _JOIN_AHEAD)), len(rest) - 1)
    try:
        join = joiner.plan(start, Pose(*rest[junction]), timeout=_JOIN_SECONDS, cancel=cancel)
    except PlanningCancelledError:
        raise
    except PlanningError:
        return fresh
    kept = np.vstack([join.poses, rest[junction + 1 :]])
    saved = joiner.price(kept) - joiner.price(fresh) if costmap.is_path_valid(kept) else math.inf
    return fresh if saved > settings.switch_margin else kept


def _gap_between(a: Floats, b: Floats) -> float:
    """The furthest apart that two robots get, if each covers its path in the same time."""
    places = []
    for poses in (a, b):
        along = distances_along(poses)
        places.append(np.interp(_SHARES * along[-1], along, poses[:, 0] + 1j * poses[:, 1]))
    return float(np.abs(places[0] - places[1]).max())
