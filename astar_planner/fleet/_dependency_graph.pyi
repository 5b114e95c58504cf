from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

LONGEST_MOVE: float  # metres

class DependencyGraph:
    """Every robot's moves, for robots that are discs of those radii. Each must `stand` first."""

    is_immobile: NDArray[np.bool_]  # no search then counts on it to leave what it was released

    def __init__(self, radii: Sequence[float]) -> None: ...
    def stand(self, robot: int, x: float, y: float) -> None:
        """Drops all its moves."""
    def remove(self, robot: int) -> None:
        """Takes it off the floor, until it stands somewhere again."""
    def extend(self, robot: int, timed_points: Floats) -> None:
        """Adds moves: for each, the x and y that it leads to, and when it starts and ends."""
    def keep(self, robot: int, count: int) -> None:
        """Drops the moves beyond that many, but none that is released."""
    def points(self, robot: int, only_released: bool = False) -> list[tuple[float, float]]:
        """Where its first unfinished move starts, and where each ends."""
    def advance(self, robot: int, x: float, y: float, tolerance: float) -> int | None:
        """How many more moves it has finished; None if it is off all that are released."""
    def release(self, robot: int, metres: float, most_moves: int) -> bool:
        """Up to those limits, as far as no other robot comes first. True if that is more."""
    def robots_at(
        self, robot: int, points: list[tuple[float, float]], only_released: bool
    ) -> list[int]:
        """The others whose moves come too near it, on that line or at that one point."""
    def retime(self, now: float) -> None:
        """Makes each move as early as the order allows, from where the robots now are."""
