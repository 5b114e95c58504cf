"""Search in any space of states, against NetworkX."""

import gc
import itertools
import math
import subprocess
import sys
from pathlib import Path

import networkx
import numpy as np
import pytest
from hypothesis import given
from scenes import repeatable, seeds
from shared_data import DATA, needs_data

from astar_planner import NoPathError, SearchLimitError
from astar_planner.graphs import astar, check_heuristic, ida_star, sma_star
from astar_planner.graphs.sma_star import _SMANode

pytest.importorskip("networkx", "2.6")  # Ubuntu 22.04 has 2.4

SEARCHES = [astar, ida_star, lambda *problem: sma_star(*problem, max_nodes=10)]


class RandomSpace:
    """Up to ten states, with free steps and cycles, and an admissible but erratic heuristic."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.graph = networkx.gnp_random_graph(
            rng.integers(1, 11), rng.uniform(0.1, 0.45), seed, True
        )
        for edge in self.graph.edges.values():
            edge["weight"] = rng.choice([0, 1, 1, 2, 5, rng.uniform(0, 5)])
        self.goals = set(rng.choice(list(self.graph), 2).tolist())
        self.true = networkx.multi_source_dijkstra_path_length(self.graph.reverse(), self.goals)
        self.h = {
            state: self.true[state] * rng.choice([0, 1, rng.random()])
            if state in self.true
            else rng.choice([0, 3, math.inf])
            for state in self.graph
        }
        self.problem = 0, self.goals, self.neighbours, self.h.get

    def neighbours(self, state):
        return [(other, edge["weight"]) for other, edge in self.graph[state].items()]

    def cost_of(self, solution):
        assert (solution.states[0], solution.states[-1] in self.goals) == (0, True)
        assert solution.cost == pytest.approx(
            networkx.path_weight(self.graph, solution.states, "weight")
        )
        return solution.cost


@pytest.mark.parametrize("search", SEARCHES)
@repeatable(400)
@given(seeds)
def test_each_is_optimal_with_a_heuristic_that_is_only_admissible(search, seed):
    space = RandomSpace(seed)
    if 0 in space.true:
        assert space.cost_of(search(*space.problem)) == pytest.approx(space.true[0])
    else:
        with pytest.raises(NoPathError):
            search(*space.problem)


@repeatable(300)
@given(seeds)
def test_a_weight_bounds_the_cost(seed):
    space = RandomSpace(seed)
    weight = space.rng.choice([1.2, 3, math.inf])
    if space.true.get(0):
        assert space.cost_of(astar(*space.problem, weight=weight)) <= weight * space.true[0] + 1e-9


@repeatable(500)
@given(seeds)
def test_sma_star_finds_the_best_path_that_fits(seed):
    space = RandomSpace(seed)
    budget = space.rng.integers(1, 7)
    ways = (
        [[0]]
        if 0 in space.goals
        else networkx.all_simple_paths(space.graph, 0, space.goals, budget - 1)
    )
    if costs := [networkx.path_weight(space.graph, way, "weight") for way in ways]:
        solution = sma_star(*space.problem, max_nodes=budget)
        assert (space.cost_of(solution), len(solution.states) <= budget) == (
            pytest.approx(min(costs)),
            True,
        )
    else:
        with pytest.raises(
            SearchLimitError if 0 in space.true else (SearchLimitError, NoPathError)
        ):
            sma_star(*space.problem, max_nodes=budget)


@pytest.mark.slow
def test_sma_star_keeps_to_its_budget():
    calls, alive = itertools.count(), []

    def neighbours(number):
        if next(calls) % 200 == 100:
            alive.append(sum(isinstance(item, _SMANode) for item in gc.get_objects()))
        return [(number + 1, 1), (2 * number, 1), (3 * number, 1)]

    assert sma_star(1, 95, neighbours, max_nodes=12).cost == astar(1, 95, neighbours).cost
    assert max(alive) == 12


def test_astar_reopens_a_state():
    steps = {"s": [("a", 1), ("b", 3)], "a": [("b", 1)], "b": [("g", 5)], "g": []}
    solution = astar("s", "g", steps.get, lambda state: 6 * (state == "a"))
    assert (solution.states, solution.cost, solution.expanded) == (list("sabg"), 7, 4)


@pytest.mark.parametrize("search", SEARCHES)
def test_goals_and_states_of_any_kind(search):
    def grow(items):
        return [(items | {item}, 1) for item in (None, "a", 2)]

    both = frozenset({None, 2})
    assert search(frozenset(), both, grow).states[-1] == both
    assert search(frozenset(), [both, frozenset("a")], grow).cost == 1
    assert search(frozenset(), lambda items: len(items) == 3, grow).cost == 3


@pytest.mark.parametrize("search", [*SEARCHES, check_heuristic])
def test_bad_numbers_are_refused(search):
    for cost in (-1e-9, math.nan):
        with pytest.raises(ValueError, match="from 0 to 1 must cost 0 or more"):
            search(0, 1, lambda _, cost=cost: [(1, cost)], lambda _: 0)
    with pytest.raises(ValueError, match="NaN"):
        search(0, 1, lambda _: [(1, 1)], lambda _: math.nan)


def test_ida_star_goes_deeper_than_pythons_stack():
    assert ida_star(0, 5000, lambda n: [(n + 1, 1)], lambda n: 5000 - n).cost == 5000


@repeatable(200)
@given(seeds)
def test_the_check_finds_every_fault_of_a_heuristic(seed):
    space = RandomSpace(seed)
    h = {state: space.rng.uniform(0, 6) for state in space.graph}
    report = check_heuristic(0, space.goals, space.neighbours, h.get)
    reached = {0, *networkx.descendants(space.graph, 0)}
    assert set(report.overestimates) == {s for s in reached if h[s] > space.true.get(s, math.inf)}
    steps = space.graph.edges(reached, "weight")
    assert set(report.inconsistencies) == {(a, b) for a, b, cost in steps if h[a] > cost + h[b]}
    assert not check_heuristic(*space.problem).overestimates


def test_the_check_refuses_an_infinite_state_space():
    with pytest.raises(SearchLimitError):
        check_heuristic(0, 1, lambda n: [(n + 1, 1)], abs, max_states=100)


@needs_data
def test_the_fifteen_puzzle_reaches_korfs_lengths():
    script, folder = Path(__file__).parents[1] / "examples/fifteen_puzzle.py", DATA / "puzzles"
    published = dict(
        map(str.split, (folder / "korf100_optimal.txt").read_text().strip().splitlines())
    )
    out = subprocess.check_output(
        [sys.executable, script, folder / "korf100.txt", "12", "79"], text=True
    )
    rows = [line.replace(",", "").split() for line in out.splitlines()]
    assert [row[1] for row in rows] == [published["12"]] * 2 + [published["79"]] * 2
    assert all(int(rows[i + 1][5]) < int(rows[i][5]) / 2 for i in (0, 2))
