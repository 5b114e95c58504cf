"""SMA*: A* within a budget of nodes. Russell, "Efficient memory-bounded search methods", 1992."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic

from astar_planner.errors import SearchLimitError
from astar_planner.graphs.problem import GoalCondition, Heuristic, Neighbours, SearchProblem, StateT
from astar_planner.graphs.states import Solution, no_path_from
from astar_planner.settings import Rule

_BUDGET = Rule("Nodes kept at once", int, limits=(1, 1e12))


def sma_star(
    start: StateT,
    goal: GoalCondition[StateT],
    neighbours: Neighbours[StateT],
    heuristic: Heuristic[StateT] | None = None,
    *,
    max_nodes: int,
) -> Solution[StateT]:
    """The cheapest path to a goal, among those with at most `max_nodes` states.

    When memory is full, it drops the worst leaf, and regenerates it if all others prove worse. For
    that, `neighbours` must give a state's steps in the same order each time.

    Raises:
        SearchLimitError: No path fits in the budget, though a longer one may exist.
        NoPathError: There is none.

    >>> sma_star(1, 10, lambda n: [(n + 1, 1), (2 * n, 1)], max_nodes=5).cost
    4
    """
    return _SMASearch(
        SearchProblem(goal, neighbours, heuristic), _BUDGET.check("max_nodes", max_nodes)
    ).search(start)


@dataclass(order=True)
class _SMANode(Generic[StateT]):
    """The best sorts first: the lowest f, then the deepest, then the newest."""

    f: float  # a lower bound on reaching a goal through the successors that are not in memory
    minus_depth: int
    minus_age: int
    state: StateT = field(compare=False)
    g: float = field(compare=False)
    parent: "_SMANode[StateT] | None" = field(compare=False)
    index: int = field(compare=False)  # among its parent's successors
    successor_fs: list[float] | None = field(default=None, compare=False)  # infinite if in memory
    children: int = field(default=0, compare=False)

    def ancestors(self) -> Iterator["_SMANode[StateT]"]:
        node: _SMANode[StateT] | None = self
        while node:
            yield node
            node = node.parent


class _SMASearch(Generic[StateT]):
    def __init__(self, problem: SearchProblem[StateT], budget: int) -> None:
        self._problem, self._budget = problem, budget
        self._nodes: list[_SMANode[StateT]] = []  # sorted
        self._leaves: list[_SMANode[StateT]] = []  # those of them without children, likewise
        self._ages = itertools.count(0, -1)
        self._hit_budget = False

    def search(self, start: StateT) -> Solution[StateT]:
        self._add(_SMANode(self._problem.h(start), 0, next(self._ages), start, 0, None, 0))
        expanded = 0
        while (best := self._nodes[0]).f < math.inf:
            if self._problem.is_goal(best.state):
                return Solution([node.state for node in best.ancestors()][::-1], best.g, expanded)
            self._remove(best)
            if best.successor_fs is None:
                best.successor_fs = self._successor_fs(best)
                expanded += 1
            else:
                self._make_successor(best, best.successor_fs)
            best.f = min(best.successor_fs, default=math.inf)
            self._add(best)
        if self._hit_budget:
            raise SearchLimitError(
                f"no path from {start!r} to a goal fits in {self._budget:,} nodes"
            )
        raise no_path_from(start)

    def _successor_fs(self, node: _SMANode[StateT]) -> list[float]:
        problem, path = self._problem, {ancestor.state for ancestor in node.ancestors()}
        fs = []
        for state, cost in problem.steps_from(node.state):
            f = math.inf if state in path else max(node.f, node.g + cost + problem.h(state))
            if f < math.inf and len(path) + (1 if problem.is_goal(state) else 2) > self._budget:
                f, self._hit_budget = math.inf, True
            fs.append(f)
        return fs

    def _make_successor(self, node: _SMANode[StateT], fs: list[float]) -> None:
        """`node` is out of the lists meanwhile, so it cannot be the one that is forgotten."""
        index = fs.index(node.f)
        state, cost = list(self._problem.steps_from(node.state))[index]
        if len(self._nodes) + 1 == self._budget:
            self._forget_worst_leaf(node)
        self._add(
            _SMANode(
                fs[index], node.minus_depth - 1, next(self._ages), state, node.g + cost, node, index
            )
        )
        fs[index], node.children = math.inf, node.children + 1

    def _forget_worst_leaf(self, current: _SMANode[StateT]) -> None:
        leaf = self._leaves[-1]
        parent = leaf.parent
        assert parent
        assert parent.successor_fs
        self._remove(leaf)
        if parent is not current:
            self._remove(parent)
        parent.successor_fs[leaf.index], parent.children = leaf.f, parent.children - 1
        if parent is not current:
            parent.f = min(parent.f, leaf.f)
            self._add(parent)

    def _lists_of(self, node: _SMANode[StateT]) -> list[list[_SMANode[StateT]]]:
        return [self._nodes] if node.children else [self._nodes, self._leaves]

    def _add(self, node: _SMANode[StateT]) -> None:
        for nodes in self._lists_of(node):
            bisect.insort(nodes, node)

    def _remove(self, node: _SMANode[StateT]) -> None:
        for nodes in self._lists_of(node):
            del nodes[bisect.bisect_left(nodes, node)]
