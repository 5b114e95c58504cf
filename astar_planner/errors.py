"""One exception for each way in which loading or planning can fail, and what they report."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

# In order of how easily a user can clear them.
ObstacleSource: TypeAlias = Literal["sensor", "keep_out", "unknown", "edge", "map"]
MADE_BY = {
    "sensor": "an obstacle that a sensor has seen",
    "keep_out": "a keep-out zone",
    "unknown": "unknown space",
    "edge": "the map's edge",
    "map": "obstacles on the map",
}


class Bottleneck(NamedTuple):
    """The narrowest place on the widest way to a goal. Lengths are in metres.

    Attributes:
        x, y: Its middle, in the map frame.
        width: Between the obstacles there; 0 if they leave no gap at all.
        source: What makes it: "map", "sensor", "keep_out", "unknown" or "edge".
        needed_width: The robot's, with its padding. For a turn, the room that turning round takes.
        is_turn: The robot is narrow enough, but cannot make the turn there.
        closed_way: If the map makes this gap, and has a way that is wide enough: what closes that.
    """

    x: float
    y: float
    width: float
    source: ObstacleSource
    needed_width: float
    is_turn: bool = False
    closed_way: "Bottleneck | None" = None

    def __str__(self) -> str:
        """As the error's message ends.

        >>> print(Bottleneck(3.2, 7.0, 0.41, "edge", 0.54))
        The widest gap is 0.41 m at (3.2, 7), made by the map's edge, and the robot needs 0.54 m
        """
        width, needed = (f"{metres:.2f} m" for metres in (self.width, self.needed_width))
        made_by = MADE_BY[self.source]
        if self.is_turn and self.width >= self.needed_width:
            return f"The turn does not fit at {self._place}, so near to {made_by}"
        if self.is_turn:
            return (
                f"The turn does not fit at {self._place}, where the way is {width} wide beside "
                f"{made_by}, and the robot needs {needed} to turn round"
            )
        if not self.width:
            return f"The way is closed at {self._place} by {made_by}"
        text = f"The widest gap is {width} at {self._place}, made by {made_by}"
        text += f", and the robot needs {needed}"
        if self.width > self.needed_width - 0.005:
            text += ", with a cell or two to spare"
        if other := self.closed_way:
            text += f". A wider way is closed at {other._place} by {MADE_BY[other.source]}"
        return text

    @property
    def headline(self) -> str:
        """In a few words, without the place."""
        if self.is_turn:
            return "the turn does not fit"
        if self.width:
            return f"the widest gap is {self.width:.2f} m, and {self.needed_width:.2f} m is needed"
        return f"closed by {MADE_BY[self.source]}"

    def as_dict(self) -> dict[str, Any]:
        """By name, as JSON can hold it."""
        return self._asdict() | {"closed_way": self.closed_way and self.closed_way.as_dict()}

    @property
    def _place(self) -> str:
        return f"({round(self.x, 2):.12g}, {round(self.y, 2):.12g})"


class MapError(ValueError):
    """A map, or the file that holds it, cannot be used."""


class MapWarning(UserWarning):
    """A map loads, but probably not as its maker meant."""


class PlanningError(Exception):
    """A well-formed request has no path."""


class NoPathError(PlanningError):
    """No route that the robot fits through joins the start and the goal."""

    def __init__(
        self, message: str = "", find_bottleneck: Callable[[], Bottleneck | None] = lambda: None
    ) -> None:
        super().__init__(message)
        self._find_bottleneck = find_bottleneck

    @cached_property
    def bottleneck(self) -> Bottleneck | None:
        """What is in the way, on the costmap as it was. None for graphs and lanes.

        It is worked out when it is first read or the error is shown, which takes a few searches.
        """
        return self._find_bottleneck()

    def __str__(self) -> str:
        return f"{self.args[0]}. {self.bottleneck}" if self.bottleneck else super().__str__()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {"bottleneck": self.bottleneck}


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
