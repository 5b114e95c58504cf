"""A state space as the caller describes it, with every cost and heuristic value checked."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

StateT = TypeVar("StateT", bound=Hashable)
Neighbours: TypeAlias = Callable[[StateT], Iterable[tuple[StateT, float]]]
Heuristic: TypeAlias = Callable[[StateT], float]
# One state, a set or list of states (neither is hashable, so neither is a state), or a predicate.
GoalCondition: TypeAlias = StateT | set[StateT] | list[StateT] | Callable[[StateT], bool]


class SearchProblem(Generic[StateT]):
    """A negative or NaN cost raises a ValueError that names the step."""

    def __init__(
        self,
        goal: GoalCondition[StateT],
        neighbours: Neighbours[StateT],
        heuristic: Heuristic[StateT] | None,
    ) -> None:
        self.is_goal: Callable[[Any], bool]
        if callable(goal):
            self.is_goal = goal
        else:
            self.is_goal = set(goal if isinstance(goal, set | list) else [goal]).__contains__
        self._neighbours, self._heuristic = neighbours, heuristic

    def steps_from(self, state: StateT) -> Iterator[tuple[StateT, float]]:
        """The successors and their step costs, leaving out steps of infinite cost."""
        for other, cost in self._neighbours(state):
            if not cost >= 0:
                raise ValueError(
                    f"the step from {state!r} to {other!r} must cost 0 or more, got {cost}"
                )
            if cost < math.inf:
                yield other, cost

    def h(self, state: StateT) -> float:
        """The heuristic, clamped at 0. Infinity means that no goal can be reached."""
        estimate = self._heuristic(state) if self._heuristic else 0
        if estimate != estimate:
            raise ValueError(f"the heuristic of {state!r} is NaN")
        return estimate if estimate > 0 else 0
