"""Judges multi-agent solutions, and finds small optima, with none of the solver's code."""

import heapq
from itertools import pairwise, product

import numpy as np


def moves_on_grid(grid):
    """For each free (column, row), where a robot there may be a step later."""
    free = {(int(x), int(y)) for y, x in np.argwhere((grid.data >= 0) & (grid.data < 65))}
    return {
        (x, y): free & {(x, y), (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)} for x, y in free
    }


def moves_on_graph(graph):
    moves = {node: {node} for node in graph.ids}
    for tail, head, is_closed in zip(graph.tails, graph.heads, graph.is_closed, strict=True):
        if not is_closed:
            moves[graph.ids[tail]].add(graph.ids[head])
    return moves


def is_free_of_conflicts(before, after):
    driven = {(a, b) for a, b in zip(before, after, strict=True) if a != b}
    return len(set(after)) == len(after) and not any((b, a) in driven for a, b in driven)


def checked_cost(moves, starts, goals, steps):
    """The sum of costs of `steps[step][robot]`, which must be a solution."""
    assert list(steps[0]) == list(starts)
    assert list(steps[-1]) == list(goals)
    costs = [0] * len(starts)
    for step, (before, after) in enumerate(pairwise(steps), start=1):
        assert is_free_of_conflicts(before, after), f"a conflict at step {step}"
        for robot, (a, b) in enumerate(zip(before, after, strict=True)):
            assert b in moves[a], f"robot {robot} jumps at step {step}"
            if a != b:
                costs[robot] = step
    return sum(costs)


def check_on_grid(grid, starts, goals, solution):
    steps = [list(map(tuple, cells.tolist())) for cells in solution.cells]
    assert checked_cost(moves_on_grid(grid), starts, goals, steps) == solution.sum_of_costs


def brute_force_optimum(moves, starts, goals):
    """Dijkstra over all joint moves. A robot pays for each step until it retires on its goal."""
    robots = range(len(starts))
    queue, seen = [(0, tuple(starts), ())], set()
    while queue:
        cost, places, retired = heapq.heappop(queue)
        if places == tuple(goals):
            return cost
        if (places, retired) in seen:
            continue
        seen.add((places, retired))
        for robot in robots:
            if robot not in retired and places[robot] == goals[robot]:
                heapq.heappush(queue, (cost, places, tuple(sorted((*retired, robot)))))
        for after in product(*([places[r]] if r in retired else moves[places[r]] for r in robots)):
            if (after, retired) not in seen and is_free_of_conflicts(places, after):
                heapq.heappush(queue, (cost + len(robots) - len(retired), after, retired))
    return None
