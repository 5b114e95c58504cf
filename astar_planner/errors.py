"""One exception for each way in which loading or planning can fail."""

from typing import Literal


class MapError(ValueError):
    """A map, or the file that holds it, cannot be used."""


class MapWarning(UserWarning):
    """A map loads, but probably not as its maker meant."""


class PlanningError(Exception):
    """A well-formed request has no path."""


class NoPathError(PlanningError):
    """No route that the robot fits through joins the start and the goal."""


class StartOccupiedError(PlanningError):
    """The start is blocked, and there is no safe way out."""


class GoalOccupiedError(PlanningError):
    """The goal is blocked, and so is everything within the tolerance."""


class OutsideMapError(PlanningError):
    """The start or the goal lies off the map; `end` says which."""

    def __init__(self, message: str, end: Literal["start", "goal"] = "goal") -> None:
        super().__init__(message)
        self.end = end


class PlanningTimeoutError(PlanningError):
    """The time allowed ran out. A path may still exist."""


class SearchLimitError(PlanningError):
    """The search gave up, for want of memory or attempts. A path may still exist."""


class PlanningCancelledError(PlanningError):
    """The caller cancelled the request."""


class TransformError(Exception):
    """TF has no transform between two frames, at least not yet."""
