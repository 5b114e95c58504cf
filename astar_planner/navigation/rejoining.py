"""Keeps a robot on its last route when every request must get a whole path from where it stands."""

import numpy as np

from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.navigation.navigator import NavigationSettings
from astar_planner.navigation.progress import PathProgress
from astar_planner.planners.planner import Planner
from astar_planner.search.termination import Cancel

_JOIN_AHEAD = 1.5  # metres; room for a car to shift sideways
_JOIN_SECONDS = 0.25
_SHARES = np.linspace(0, 1, 256)


class Rejoiner:
    """Leads onto an old route.

    Args:
        joiner: Plans the short way onto it.
        judge: Prices routes, on the same costmap.
        settings: When a route is given up.
    """

    def __init__(self, joiner: Planner, judge: Planner, settings: NavigationSettings) -> None:
        self._joiner, self._judge, self._settings = joiner, judge, settings

    def instead_of(self, fresh: Floats, old: Floats, cancel: Cancel | None) -> Floats | None:
        """The old route from the start of `fresh`, if that goes another way to save little."""
        start, progress = Pose(*fresh[0].tolist()), PathProgress(old)
        deviation = progress.advance(start)
        # Two ways round an obstacle are at least the robot's width apart.
        if _gap_between(progress.remaining, fresh) <= deviation + self._judge.costmap.robot.radius:
            return None
        kept = self._rejoin(start, progress.remaining, deviation, cancel)
        return (
            kept[0]
            if kept and kept[1] - self._judge.path_cost(fresh) <= self._settings.switch_margin
            else None
        )

    def from_pose(self, start: Pose, old: Floats, cancel: Cancel | None) -> Floats | None:
        """The old route from there, if it is near and still open."""
        progress = PathProgress(old)
        deviation = progress.advance(start)
        kept = self._rejoin(start, progress.remaining, deviation, cancel)
        return kept[0] if kept else None

    def _rejoin(
        self, start: Pose, rest: Floats, deviation: float, cancel: Cancel | None
    ) -> tuple[Floats, float] | None:
        """The path onto what is left of the old route, `deviation` metres off, and its price."""
        if deviation > self._settings.max_route_deviation:
            return None
        junction = min(int(np.searchsorted(distances_along(rest), _JOIN_AHEAD)), len(rest) - 1)
        try:
            join = self._joiner.plan(start, Pose(*rest[junction]), 0, _JOIN_SECONDS, cancel)
        except PlanningCancelledError:
            raise
        except PlanningError:
            return None
        kept = np.vstack([join.poses, rest[junction + 1 :]])
        if not self._judge.costmap.is_path_valid(kept):
            return None
        return kept, self._joiner.path_cost(join.poses) + self._judge.path_cost(rest[junction:])


def _gap_between(a: Floats, b: Floats) -> float:
    """The furthest apart that two robots get, if each covers its path in the same time."""
    places = []
    for poses in (a, b):
        along = distances_along(poses)
        places.append(np.interp(_SHARES * along[-1], along, poses[:, 0] + 1j * poses[:, 1]))
    return float(np.abs(places[0] - places[1]).max())
