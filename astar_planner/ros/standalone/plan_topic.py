"""What `planner_node` has out on `plan`."""

import time

from astar_planner.geometry import Floats
from astar_planner.planners.planner import Plan
from astar_planner.ros.standalone.publishers import NO_POSES, Outputs


class PlanTopic:
    """Only one thread at a time may use it.

    Attributes:
        shown: The plan that is out, unless the path is empty.
    """

    def __init__(self, outputs: Outputs) -> None:
        self.shown: Plan | None = None
        self._outputs = outputs
        self._owed_since: float | None = None

    @property
    def is_owed(self) -> bool:
        """Whether an answer is due, be it an empty path."""
        return self._owed_since is not None

    @property
    def seconds_owed(self) -> float:
        """Since the first request that has had no answer, even if others have replaced it."""
        return 0.0 if self._owed_since is None else time.monotonic() - self._owed_since

    def owe(self, anew: bool) -> None:
        """Notes a request. With `anew`, the wait of those before it does not count."""
        if anew or not self.is_owed:
            self._owed_since = time.monotonic()

    def show(self, plan: Plan, poses: Floats, frame: str) -> None:
        """Answers with the `poses` of a plan."""
        self._outputs.publish_path(poses, frame)
        self.shown, self._owed_since = plan, None

    def refuse(self, frame: str) -> None:
        """Answers with an empty path, unless it has done so."""
        if self.shown or self.is_owed:
            self._outputs.publish_path(NO_POSES, frame)
        self.shown = self._owed_since = None

    def withdraw(self, frame: str) -> None:
        """Empties the path, which is no answer."""
        if self.shown:
            self._outputs.publish_path(NO_POSES, frame)
            self.shown = None
