"""Multi-agent path finding, judged by an independent checker and by brute force."""

import _thread
import csv
import itertools
import math
import re
import threading
from pathlib import Path

import numpy as np
import pytest
import shared_data
from mapf_checker import (
    brute_force_optimum,
    check_on_grid,
    checked_cost,
    moves_on_graph,
    moves_on_grid,
)

from astar_planner import errors
from astar_planner.cli.main import main
from astar_planner.fleet import solve
from astar_planner.fleet.mapf import exact
from astar_planner.fleet.mapf.threads import run_on_two_cores
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.loading import load_map
from astar_planner.maps.scenarios import read_scenario
from astar_planner.search.termination import TerminationCondition

LONG = 1000  # seconds; a test that passes this ends for another reason


def drawn(*rows):
    return GridMap([[{".": 0, "#": 100, "?": -1}[letter] for letter in row] for row in rows])


def graph_of(edges, nodes):
    names = [f"n{index}" for index in range(nodes)]
    return RouteGraph(names, np.zeros((nodes, 2)), edges)


def ends_among(places, robots, rng):
    places = sorted(places)
    return [[places[i] for i in rng.permutation(len(places))[:robots]] for _ in range(2)]


def crowd(side=12, robots=50, seed=0):
    """A floor with pillars."""
    data = np.zeros((side, side), bool)
    data[1:-1:3, 1:-1:3] = True
    grid = GridMap(data)
    return grid, *ends_among(moves_on_grid(grid), robots, np.random.default_rng(seed))


def endless_deadlock():
    """Robots 0 and 1 cannot pass, and the others give the search no end of things to try."""
    others = [(x, 0) for x in range(2, 22)]
    return drawn("." * 60), [(0, 0), (1, 0), *others], [(1, 0), (0, 0), *others]


@pytest.fixture
def counted_time(monkeypatch):
    """A clock that gains a second at each look, so that limits mean the same on any machine."""
    looks = itertools.count()
    monkeypatch.setattr(TerminationCondition, "seconds", property(lambda _: next(looks)))


@pytest.mark.parametrize(
    "steps",
    [["ac", "bb", "ca"], ["ac", "bc", "cb", "ca"], ["ac", "ca"], ["ac", "bc"]],
    ids=["meeting", "swap", "jump", "unfinished"],
)
def test_the_checker_refuses(steps):
    with pytest.raises(AssertionError):
        checked_cost({"a": "ab", "b": "abc", "c": "bc"}, "ac", "ca", steps)


def assert_as_brute_force(world, moves, starts, goals):
    optimum = brute_force_optimum(moves, starts, goals)
    if optimum is None:
        with pytest.raises(errors.NoPathError, match=r"robots? \d"):
            solve(world, starts, goals, LONG)
        return
    for time_limit in (0, LONG):
        solution = solve(world, starts, goals, time_limit, timeout=math.inf)
        if isinstance(world, GridMap):
            check_on_grid(world, starts, goals, solution)
        else:
            assert checked_cost(moves, starts, goals, solution.nodes) == solution.sum_of_costs
        assert solution.lower_bound <= optimum <= solution.first_sum_of_costs
    assert (solution.sum_of_costs, solution.is_optimal) == (optimum, True)


@pytest.mark.parametrize("seed", range(60))
def test_small_grids_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    grid = GridMap(rng.permutation(12).reshape(3, 4) < rng.integers(2, 5))
    moves = moves_on_grid(grid)
    assert_as_brute_force(grid, moves, *ends_among(moves, rng.integers(2, 5), rng))


@pytest.mark.parametrize("seed", range(60))
def test_small_graphs_with_one_way_closed_and_parallel_edges_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    graph = graph_of(rng.integers(6, size=(20, 2)), 6)
    graph.is_closed[:2] = True
    moves = moves_on_graph(graph)
    assert_as_brute_force(graph, moves, *ends_among(moves, rng.integers(2, 5), rng))


def test_two_robots_swap_the_ends_of_a_corridor_with_one_bay():
    grid = drawn("." * 21, "###.#################")
    assert_as_brute_force(grid, moves_on_grid(grid), [(0, 0), (20, 0)], [(20, 0), (0, 0)])


def test_a_full_one_way_ring_turns_as_one():
    ring = graph_of([(i, (i + 1) % 12) for i in range(12)], 12)
    solution = solve(ring, ring.ids, ring.ids[-1:] + ring.ids[:-1], LONG)
    assert solution.costs.tolist() == [11] * 12
    assert not hasattr(solution, "cells")


@pytest.mark.parametrize("seed", range(12))
def test_crowds_are_solved_and_improved(seed, counted_time):
    grid, starts, goals = crowd(robots=20 + 5 * seed, seed=seed)
    solution = solve(grid, starts, goals, 60, timeout=math.inf, seed=seed)
    check_on_grid(grid, starts, goals, solution)
    assert solution.lower_bound <= solution.sum_of_costs < solution.first_sum_of_costs
    assert solution.cells.shape == (solution.costs.max() + 1, len(starts), 2)


@pytest.mark.parametrize("seed", range(6))
def test_crowds_keep_to_one_way_streets(seed, counted_time):
    rng, nodes = np.random.default_rng(seed), np.arange(64).reshape(8, 8)
    streets = [line[:: (-1) ** i] for i, line in enumerate(nodes)]
    streets += [line[:: -((-1) ** i)] for i, line in enumerate(nodes.T)]
    edges = [edge for street in streets for edge in itertools.pairwise(street)]
    graph = graph_of(edges + [edge[::-1] for edge in edges if rng.random() < 0.3], 64)
    starts, goals = ends_among(graph.ids, 20, rng)
    solution = solve(graph, starts, goals, 60, timeout=math.inf)
    assert checked_cost(moves_on_graph(graph), starts, goals, solution.nodes) > 0


@pytest.mark.parametrize("path", shared_data.files("mapf/*-32-32-*.map"))
def test_public_scenarios(path, counted_time):
    grid = load_map(path)
    queries = read_scenario(path.with_name(f"{path.stem}-even-1.scen"), grid)
    ends = [[grid.cell_at(*pose[:2]) for pose in query.endpoints_on(grid)] for query in queries]
    starts, goals = zip(*ends, strict=True)
    solution = solve(grid, starts, goals, 100, timeout=math.inf)
    check_on_grid(grid, starts, goals, solution)
    assert solution.lower_bound == {"maze-32-32-4": 8897, "random-32-32-20": 2302}[path.stem]


def test_it_stops_at_the_lower_bound():
    grid, starts, goals = crowd(side=40, robots=12, seed=1)
    solution = solve(grid, starts, goals, LONG)
    assert solution.first_sum_of_costs > solution.sum_of_costs == solution.lower_bound
    assert solution.is_optimal


def test_an_exact_search_that_gives_up_claims_nothing(monkeypatch, counted_time):
    monkeypatch.setattr(exact, "_MOST_STATES", 1)
    grid, starts, goals = drawn("." * 21, "###." + "#" * 17), [(0, 0), (20, 0)], [(20, 0), (0, 0)]
    solution = solve(grid, starts, goals, 20)
    check_on_grid(grid, starts, goals, solution)
    assert not solution.is_optimal


def test_the_seed_decides_the_first_solution():
    first, again, other = (solve(*crowd(), 0, seed=seed).cells for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("cells", [[], [(0, 0)], np.array([(0, 0), (1, 0)])])
def test_nothing_to_do(cells):
    solution = solve(drawn(".."), cells, cells)
    assert (solution.cells.shape, solution.sum_of_costs) == ((1, len(cells), 2), 0)


@pytest.mark.slow
def test_distances_beyond_sixteen_bits():
    data = np.zeros((401, 400), bool)
    data[1::4, :-1] = data[3::4, 1:] = True
    solution = solve(GridMap(data), [(1, 0), (0, 0)], [(399, 400), (398, 400)], 0)
    assert solution.costs.tolist() == [201 * 399 + 400 - 1] * 2


def test_a_long_queue_does_not_overflow_the_stack():
    robots = 1500
    starts, goals = ([(x + shift, 0) for x in range(robots)] for shift in (0, 1))
    grid = GridMap(np.zeros((1, robots + 1)))
    check_on_grid(grid, starts, goals, solve(grid, starts, goals, 0))


@pytest.mark.parametrize(
    ("start", "goal", "error", "message"),
    [
        ((0, 0), (2, 0), ValueError, "robots 0 and 1 have the same start, cell (0, 0)"),
        ((2, 0), (1, 0), ValueError, "robots 0 and 1 have the same goal, cell (1, 0)"),
        ((3, 0), (2, 0), errors.StartOccupiedError, "robot 1's start, cell (3, 0), is occupied"),
        ((2, 0), (5, 0), errors.GoalOccupiedError, "robot 1's goal, cell (5, 0), is occupied"),
        ((-1, 0), (2, 0), errors.OutsideMapError, "robot 1's start, cell (-1, 0), is off the map"),
        ((2, 0), (0, 1), errors.OutsideMapError, "robot 1's goal, cell (0, 1), is off the map"),
        ((2, 0), (4, 0), errors.NoPathError, "robot 1 has no way from cell (2, 0) to its goal"),
        ((2, 0), (0, 0), errors.NoPathError, "cannot get past each other; at best, robot 1 is"),
        ((2.5, 0), (2, 0), ValueError, "robot 1's start must be a (column, row)"),
        ((2, 0), (2, 0, 0), ValueError, "robot 1's goal must be a (column, row)"),
    ],
)
def test_errors_name_the_robot(start, goal, error, message):
    with pytest.raises(error, match=re.escape(message)):
        solve(drawn("...#.?"), [(0, 0), start], [(1, 0), goal])


def test_a_deadlock_in_a_closed_corridor_is_proven_whatever_the_others_do():
    others = [(x, 0) for x in range(2, 12)]
    starts, goals = [*others, (0, 0), (0, 2)], [*others[::-1], (0, 2), (0, 0)]
    with pytest.raises(errors.NoPathError, match=r"at best, robots? 1[01]"):
        solve(drawn(*[".#.........."] * 3), starts, goals, LONG)


def test_errors_on_a_graph():
    graph = graph_of([(0, 1)], 2)
    with pytest.raises(ValueError, match="robot 0's goal, 'dock', is no node"):
        solve(graph, ["n0"], ["dock"])
    with pytest.raises(errors.NoPathError, match="robot 0 has no way from node 'n1'"):
        solve(graph, ["n1"], ["n0"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("time_limit", value) for value in (-1, math.nan, "soon")),
        *[("timeout", -1), ("cancel", True), ("seed", 0.5), ("memory_limit", 0)],
        *[("grid", [[0]]), ("starts", None), ("goals", [])],
    ],
)
def test_bad_arguments_are_named(name, value):
    arguments = {"grid": drawn(".."), "starts": [(0, 0)], "goals": [(1, 0)], name: value}
    with pytest.raises(ValueError, match=name):
        solve(**arguments)


def test_a_timeout_before_the_first_solution_raises(counted_time):
    with pytest.raises(errors.PlanningTimeoutError, match=r"at best, robots? [01]"):
        solve(*endless_deadlock(), timeout=20)


def test_a_timeout_after_the_first_solution_returns_the_best(counted_time):
    check_on_grid(*crowd(), solve(*crowd(), LONG, timeout=20))


@pytest.mark.parametrize("looks", [0, 2, 20])
@pytest.mark.parametrize("case", [crowd, endless_deadlock, lambda: crowd(60, 200)])
def test_cancel(case, looks):
    counter = itertools.count()
    with pytest.raises(errors.PlanningCancelledError):
        solve(*case(), LONG, cancel=lambda: next(counter) >= looks)
    assert "mapf" not in [thread.name for thread in threading.enumerate()]


def test_ctrl_c():
    counter = itertools.count()
    with pytest.raises(KeyboardInterrupt):
        solve(*crowd(), LONG, cancel=lambda: next(counter) == 10 and _thread.interrupt_main())
    assert "mapf" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(
    ("limit", "message"), [(100, "free cells"), (13_000, "distances"), (100_000, "at best, robot")]
)
def test_the_memory_limit_before_the_first_solution(limit, message):
    with pytest.raises(errors.SearchLimitError, match=message):
        solve(*endless_deadlock(), memory_limit=limit)


@pytest.mark.parametrize("limit", range(80_000, 400_000, 20_000))
def test_the_memory_limit_after_the_first_solution_returns_the_best(limit, counted_time):
    check_on_grid(*crowd(), solve(*crowd(), 20, memory_limit=limit))


def test_an_error_in_the_second_thread_reaches_the_caller():
    def fail():
        raise MemoryError

    with pytest.raises(MemoryError):
        run_on_two_cores(lambda: True, fail, lambda: False)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.map").write_text("type octile\nheight 2\nwidth 3\nmap\n...\n@.@\n")
    ends = "0\t0\t2\t0", "2\t0\t0\t0", "0\t1\t1\t1"
    Path("a.scen").write_text("version 1\n" + "".join(f"0\ta.map\t3\t2\t{e}\t2\n" for e in ends))
    return lambda options: main(["scenario", "a.map", "a.scen", *options.split()])


def test_the_command(command, capsys):
    assert command(f"--agents 2 --time-limit {LONG} --csv a.csv") == 0
    assert re.search(r"2 agents, makespan 4.*Optimal solution +7 ", capsys.readouterr().out, re.S)
    rows = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert sorted(row["cost"] for row in rows) == ["3", "4"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--agents 3", 1, "robot 2's start, cell (0, 1), is occupied"),
        ("--agents 4", 2, "--agents must be a whole number from 1 to 3"),
        ("--agents 2 --time-limit -1", 2, "--time-limit must be"),
        ("--agents 2 --planner jps", 2, "--planner cannot be used with --agents"),
        ("--time-limit 1", 2, "--time-limit needs --agents"),
    ],
)
def test_the_commands_errors(command, capsys, options, status, message):
    assert command(options) == status
    assert message in capsys.readouterr().err


def test_the_manuals_examples_run(capsys):
    page = (Path(__file__).parents[1] / "docs/mapf.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert capsys.readouterr().out
