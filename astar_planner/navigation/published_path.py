"""The path that a goal session has published."""

import numpy as np

from astar_planner.geometry import Floats
from astar_planner.navigation.session_interfaces import SessionPublisher
from astar_planner.planners.planner import Plan, Planner


class PublishedPath:
    """Every path goes out through it, so it knows what the robot is following.

    Attributes:
        plan: That of the path, or None if the path is empty.
        is_timed: Whether its poses have times.
    """

    def __init__(self, publisher: SessionPublisher) -> None:
        self._publisher = publisher
        self.plan: Plan | None = None
        self.is_timed = False

    def replace(
        self, plan: Plan, poses: Floats, times: Floats | None, planner: Planner, frame: str
    ) -> None:
        """Publishes those poses with their speed limits and, for a new plan, its explored cells."""
        self._publisher.publish_speed_limits(planner.speed_limits.places(poses))
        self._publisher.publish_path(poses, frame, times)
        is_new, self.plan, self.is_timed = plan is not self.plan, plan, times is not None
        if is_new:
            self._publisher.publish_explored(planner, frame)

    def clear(self, frame: str) -> None:
        """Publishes an empty path, which stops the robot."""
        self._publisher.publish_path(np.empty((0, 3)), frame)
        self.plan, self.is_timed = None, False
