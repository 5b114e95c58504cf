"""The examples of sampling planners and of a learned heuristic.

Where OMPL is not built, the tests that need it are left out by the "ompl" in their names.
"""

import importlib
import math
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from shared_data import DATA, needs_data

from astar_planner import Costmap, GridMap, PlanningError, Pose
from astar_planner.graphs import astar


def example(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "examples")
        return importlib.import_module(name)


def ompl_example(name):
    util = pytest.importorskip("ompl.util")
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    return example(name)


@pytest.fixture(scope="module")
def shapely():
    return pytest.importorskip("shapely", "2")  # Ubuntu 22.04 has 1.8


def room(robot, wall_rows):
    """6 x 4 m, with a wall one cell thick at x = 3."""
    data = np.zeros((80, 120), np.int8)
    data[:wall_rows, 60] = 100
    return Costmap(GridMap(data, resolution=0.05), robot)


@pytest.mark.parametrize("robot", ["DISC", "CAR"])
@pytest.mark.parametrize("sampler", ["RRT-Connect", "PRM"])
def test_ompl_goes_round_a_thin_wall(robot, sampler, shapely):
    maps = ompl_example("ompl_on_a_map")
    costmap, start, goal = room(getattr(maps, robot), 45), Pose(1, 1, 0), Pose(5, 1, 0)
    poses = maps.plan_by_sampling(maps.SAMPLERS[sampler], costmap, start, goal, seconds=60)
    assert poses[[0, -1]] == pytest.approx(np.array([start, goal]))
    wall = shapely.box(3, 0, 3.05, 2.25)
    assert shapely.LineString(poses[:, :2]).distance(wall) > 0.24  # neither body is narrower
    if robot == "CAR":
        steps = np.diff(poses, axis=0)
        lengths, turns = np.hypot(*steps[:, :2].T), abs(np.angle(np.exp(1j * steps[:, 2])))
        assert lengths.max() <= 0.05 + 1e-9
        assert turns.max() <= 0.05 / maps.TURNING_RADIUS + 1e-9


@pytest.mark.parametrize("sampler", ["RRT-Connect", "RRT*", "PRM"])
def test_a_path_of_ompls_that_ends_short_is_no_success(sampler):
    maps = ompl_example("ompl_on_a_map")
    ends = Pose(1, 1), Pose(5, 1)
    with pytest.raises(PlanningError):
        maps.plan_by_sampling(maps.SAMPLERS[sampler], room(maps.DISC, 80), *ends, seconds=0.05)


def arm_clearances(arm, shapely, configurations):
    """By other kinematics and geometry than the example's."""
    headings = np.cumsum(configurations, axis=1)
    links = arm.LINK * np.stack([np.cos(headings), np.sin(headings)], axis=-1)
    joints = np.pad(links.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
    centres = shapely.MultiPoint([(centre.real, centre.imag) for centre in arm.CENTRES])
    return shapely.distance(shapely.linestrings(joints), centres) - arm.RADIUS


def test_the_check_of_the_arm_beside_ompl_agrees_with_shapely(shapely):
    arm = ompl_example("arm_beside_ompl")
    configurations = np.random.default_rng(0).uniform(-arm.LIMIT, arm.LIMIT, (500, arm.JOINTS))
    expected = arm_clearances(arm, shapely, configurations) > arm.MARGIN
    assert 0.2 < expected.mean() < 0.8
    assert [arm.is_clear(angles) for angles in configurations] == expected.tolist()


def test_the_arm_touches_nothing_on_the_roadmap_or_by_ompl(shapely):
    arm = ompl_example("arm_beside_ompl")
    roadmap = arm.build_roadmap(300)
    queries = islice(pairwise(arm.free_configurations(seed=5)), 12)
    blocked = [query for query in queries if not arm.is_motion_clear(*query)]
    paths = [(blocked[0], arm.plan_by_rrt_connect(*blocked[0], seconds=60))]
    for query in blocked:
        with suppress(PlanningError):  # so small a roadmap does not reach everywhere
            paths.append((query, arm.plan_on_roadmap(roadmap, *query)))
    assert len(paths) > 5
    for query, path in paths:
        assert (path[0], path[-1]) == query
        motion = np.concatenate([np.linspace(a, b, 500) for a, b in pairwise(path)])
        assert abs(motion).max() <= arm.LIMIT
        assert arm_clearances(arm, shapely, motion).min() > 0


@pytest.fixture(scope="module")
def learned():
    return example("learned_heuristic")


@pytest.fixture(scope="module")
def network(learned):
    return learned.train(steps=500)


def test_training_slides_tiles_as_the_puzzle_does(learned):
    for state in learned.training_batches(1)[0]:
        successors = learned.slide(np.tile(state, (4, 1)), learned.SQUARES_BESIDE[state[0]])
        legal = {after for after, _ in learned.moves(tuple(state.tolist()))}
        assert set(map(tuple, successors.tolist())) == legal


def test_the_search_gets_the_estimate_that_was_trained(learned, network):
    states = np.array([learned.SOLVED, *learned.training_batches(1)[0]])
    estimates = [network.heuristic(state) for state in map(tuple, states.tolist())]
    assert estimates[0] == 0
    assert estimates == pytest.approx(network.cost_to_go(states), abs=1e-3)


def test_the_learned_heuristic_solves_the_puzzle_by_legal_moves(learned, network):
    start = learned.puzzle.scrambled()
    solution = astar(start, learned.SOLVED, learned.moves, network.heuristic, weight=2)
    assert (solution.states[0], solution.states[-1]) == (start, tuple(range(16)))
    assert solution.cost == len(solution.states) - 1
    for before, after in pairwise(solution.states):
        blank, tile = (index for index in range(16) if before[index] != after[index])
        assert (blank, after[blank], after[tile]) == (0, before[tile], before[blank])
        assert math.dist(divmod(before[blank], 4), divmod(after[blank], 4)) == 1


def test_training_brings_the_estimate_nearer_to_the_optimum(learned, network):
    rng, states = np.random.default_rng(7), []
    for _ in range(30):
        state = learned.SOLVED
        for _ in range(60):
            successors = [after for after, _ in learned.moves(state)]
            state = successors[rng.integers(len(successors))]
        states.append(state)
    optima = [astar(at, learned.SOLVED, learned.moves, learned.manhattan).cost for at in states]
    trained, untrained, manhattan = (
        np.mean(np.square(np.subtract([heuristic(state) for state in states], optima)))
        for heuristic in (network.heuristic, learned.Network().heuristic, learned.manhattan)
    )
    assert trained < 0.6 * min(untrained, manhattan)


@needs_data
def test_the_full_training_sees_none_of_korfs_instances(learned):
    positions = dict(learned.puzzle.positions_in(DATA / "puzzles/korf100.txt", ()))
    korfs = np.array(list(positions.values()), np.int8)
    seen = learned.training_batches(learned.FULL_TRAINING).reshape(-1, 16)
    # Half of a state fits in one integer, which rules out nearly all of them quickly.
    halves = [states.view(np.int64)[:, 0] for states in (seen, korfs)]
    alike = seen[np.isin(*halves)]
    assert len(korfs) == 100
    assert set(map(bytes, alike)).isdisjoint(map(bytes, korfs))
