"""The cheapest order in which to visit stops."""

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.errors import NoPathError
from astar_planner.geometry import Floats
from astar_planner.navigation.tours._ordering import TourSearch, exact_order

MAX_STOPS = 2000
_MOST_EXACT = 15  # stops
_NEIGHBOURS = 10
_KICKS_A_STOP, _MOST_KICKS = 500, 200_000
# The search may take a round that is worse by this many times a usual leg, and then ever less.
_THRESHOLDS = np.linspace(1.5, 0, 100).tolist()


def check_stop_count(count: int) -> None:
    """Refuses too many."""
    if count > MAX_STOPS:
        raise ValueError(f"there are {count:,} stops, and the limit is {MAX_STOPS:,}")


def best_order(matrix: ArrayLike, closed: bool = False) -> list[int]:
    """The indices of the stops, from stop 0 and each once, in the order that costs least.

    That is exact for up to 15 stops. For more, it is the best of a long local search.

    Args:
        matrix: `[i, j]` is the cost from stop i to stop j; infinity if there is no way.
        closed: Whether the way back to stop 0 counts too.

    Raises:
        NoPathError: It found no order in which each stop leads to the next.

    >>> best_order([[0, 9, 1], [1, 0, 9], [9, 1, 0]])
    [0, 2, 1]
    """
    costs = _checked_costs(matrix)
    if len(costs) < 2:
        return list(range(len(costs)))
    np.fill_diagonal(costs, 0)
    if not closed:
        costs[:, 0] = 0
    is_missing = np.isinf(costs)
    costs /= costs[~is_missing].max() or 1
    costs[is_missing] = len(costs) + 1  # more than any whole round without such a leg
    order = exact_order(costs) if len(costs) <= _MOST_EXACT else _good_order(costs)
    if (missing := is_missing[order, np.roll(order, -1)]).any():
        leg = int(missing.argmax())
        raise NoPathError(
            "no order was found that joins all the stops: in the best, no way leads from stop "
            f"{order[leg]} to stop {order[(leg + 1) % len(order)]}"
        )
    return order


def _checked_costs(matrix: ArrayLike) -> Floats:
    try:
        costs = np.array(matrix, np.float64, order="C")
    except (TypeError, ValueError):
        costs = np.empty(0)
    if costs.ndim != 2 or costs.shape[0] != costs.shape[1] or not (costs >= 0).all():
        raise ValueError("matrix must be square, and hold costs of 0 or more")
    check_stop_count(len(costs))
    return costs


def _good_order(costs: Floats) -> list[int]:
    others = costs + np.diag(np.full(len(costs), np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, :_NEIGHBOURS].astype(np.int32)
    search = TourSearch(costs, nearest, _nearest_neighbour_order(others), 1e-12 * len(costs))
    usual_leg = float(np.median(np.sort(others, axis=1)[:, 2]))
    kicks = min(_KICKS_A_STOP * len(costs), _MOST_KICKS) // len(_THRESHOLDS)
    for threshold in _THRESHOLDS:
        search.advance(kicks, threshold * usual_leg)
    return search.order()


def _nearest_neighbour_order(costs: Floats) -> list[int]:
    order, is_visited = [0], np.arange(len(costs)) == 0
    while len(order) < len(costs):
        order.append(int(np.where(is_visited, np.inf, costs[order[-1]]).argmin()))
        is_visited[order[-1]] = True
    return order
