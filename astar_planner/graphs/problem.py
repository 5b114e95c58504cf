"""A space of states as its user describes it, with every cost and guess checked."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

State = TypeVar("State", bound=Hashable)
Neighbours: TypeAlias = Callable[[State], Iterable[tuple[State, float]]]
Heuristic: TypeAlias = Callable[[State], float]
# One state; several, in a set or a list, which no state can be; or a test.
Goal: TypeAlias = State | set[State] | list[State] | Callable[[State], bool]


class Problem(Generic[State]):
    """A negative or NaN cost raises a ValueError that names the step."""

    def __init__(
        self, goal: Goal[State], neighbours: Neighbours[State], heuristic: Heuristic[State] | None
    ) -> None:
        self.is_goal: Callable[[Any], bool]
        if callable(goal):
            self.is_goal = goal
        else:
            self.is_goal = set(goal if isinstance(goal, set | list) else [goal]).__contains__
        self._neighbours, self._heuristic = neighbours, heuristic

    def steps_from(self, state: State) -> Iterator[tuple[State, float]]:
        """Without those of infinite cost, which cannot be taken."""
        for other, cost in self._neighbours(state):
            if not cost >= 0:
                raise ValueError(
                    f"the step from {state!r} to {other!r} must cost 0 or more, got {cost}"
                )
            if cost < math.inf:
                yield other, cost

    def h(self, state: State) -> float:
        """Never below 0, as no cost is. Infinity means that no goal can be reached."""
        guess = self._heuristic(state) if self._heuristic else 0
        if guess != guess:
            raise ValueError(f"the heuristic of {state!r} is NaN")
        return guess if guess > 0 else 0
