"""D* Lite gives a fresh A*'s answer after every change, for less work."""

import threading
import tracemalloc
from unittest import mock

import numpy as np
import pytest
import reference
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from scenes import floor, random_change, random_grid, random_pose, repeatable, seeds

from astar_planner import (
    AStar,
    Costmap,
    DStarLite,
    GridMap,
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    Pose,
    Robot,
    make_planner,
)
from astar_planner.planners.grid import dstar_lite, grid_planner


def outcome(planner, *request):
    try:
        plan = planner.plan(*request)
    except PlanningError as error:
        return type(error)
    assert planner.costmap.is_path_valid(plan.poses)
    return pytest.approx(plan.cost, rel=1e-6), plan.poses[-1].tolist(), plan.escaped_start


class ChangingWorld(RuleBasedStateMachine):
    """Three planners follow one costmap. Every change is followed by a comparison with A*."""

    @initialize(seed=seeds)
    def build(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        grid = random_grid(rng, 90)
        robot, self.weight = Robot(rng.choice([0, 0, 0.1])), rng.choice([0, 2, 1000])
        self.costmap = Costmap(grid, robot, rng.choice([0, 0.3]), allow_unknown=rng.random() < 0.8)
        self.usual, self.unaided, self.idle = (DStarLite(self.costmap, self.weight) for _ in "123")
        self.tolerance = rng.choice([0, 0, 0.5])
        self.start, self.goal = self.open_pose(), self.open_pose()

    def open_pose(self):
        return random_pose(self.rng, self.costmap.grid, self.costmap.terrain[1:-1, 1:-1] < 253)

    def check(self, planner):
        request = self.start, self.goal, self.tolerance
        assert outcome(planner, *request) == outcome(AStar(self.costmap, self.weight), *request)

    @rule(count=st.sampled_from([1, 1, 1, 3, 100]))
    def change_the_costs(self, count):
        for _ in range(count):
            random_change(self.rng, self.costmap)

    @rule(value=st.sampled_from([0, 100]), at_goal=st.booleans())
    def wall_in_or_open_up(self, value, at_goal):
        grid = self.costmap.grid
        if cell := grid.cell_at(*(self.goal if at_goal else self.start)[:2]):
            rows, columns = np.indices(grid.data.shape)
            ring = np.maximum(abs(columns - cell[0]), abs(rows - cell[1])) == 6
            self.costmap.update(0, 0, np.where(ring, value, grid.data))

    @rule()
    def drive_and_see(self):
        self.start = self.start.compose(Pose(*self.rng.normal(0, 0.1, 3)))
        random_change(self.rng, self.costmap)

    @rule()
    def carry_the_robot(self):
        self.start = self.open_pose()

    @rule()
    def new_goal(self):
        self.goal = self.open_pose()

    @rule()
    def wake_the_idle_planner(self):
        self.check(self.idle)

    @invariant()
    def costs_equal_a_fresh_searchs(self):
        with mock.patch.object(dstar_lite, "_LEAST_WORK", 16):  # so that the fresh A* often wins
            self.check(self.usual)
        with mock.patch.object(dstar_lite, "_LEAST_WORK", 10**12):  # so that it never helps
            self.check(self.unaided)


TestChangingWorld = ChangingWorld.TestCase
TestChangingWorld.settings = settings(repeatable(150), stateful_step_count=25)


def point_robot(data):
    return Costmap(GridMap(data, 1.0), Robot(0), inflation_radius=0)


def test_a_goal_walled_in_and_opened_again_matches_a_plain_dijkstra():
    costmap = point_robot(np.zeros((20, 20)))
    planner, goal = DStarLite(costmap, smooth=False), Pose(19.5, 19.5)

    def least_cost(cell):
        weights = reference.cell_weights(costmap.costs, costmap.grid.data, 2.0)
        return pytest.approx(reference.dijkstra(weights, cell)[19, 19])

    for step in range(3, 9):
        assert planner.plan(Pose(step + 0.5, step + 0.5), goal).cost == least_cost((step, step))
    costmap.update(18, 18, [[100, 100], [100, 0]])
    with pytest.raises(NoPathError):
        planner.plan(Pose(8.5, 8.5), goal)
    costmap.update(18, 19, [[0]])
    assert planner.plan(Pose(8.5, 8.5), goal).cost == least_cost((8, 8))


@pytest.fixture
def hall():
    """30 x 20 m, with two walls to wind round, and a trip from end to end."""
    data = floor(30, 20)
    data[:300, 200] = data[100:, 400] = 100
    return Costmap(GridMap(data), Robot(0.22)), Pose(2, 2), Pose(28, 18)


def test_a_repair_expands_a_small_part_of_what_a_fresh_search_does(hall):
    costmap, start, goal = hall
    planner = make_planner("dstar_lite", costmap)
    first = planner.plan(start, goal)
    assert planner.plan(start, goal).expanded == 0

    for value in (100, 0):  # the start stays put, as in LPA*
        column, row = costmap.grid.cell_at(*first.poses[30, :2])
        costmap.update(column - 5, row, np.full((1, 10), value))
        repaired = planner.plan(start, goal)
        fresh = AStar(costmap, heuristic="octile").plan(start, goal)  # which is D* Lite's too
        assert repaired.cost == pytest.approx(fresh.cost, rel=1e-9)
        assert (repaired.cost > first.cost + 0.01) == bool(value)
        assert repaired.expanded < fresh.expanded / 5


def test_ties_on_open_floor_are_not_explored():
    plan = DStarLite(point_robot(np.zeros((500, 900)))).plan(Pose(1, 1), Pose(890, 400))
    assert plan.expanded < 2000


def test_a_change_beside_the_goal_costs_about_one_fresh_search_and_the_tree_catches_up(hall):
    costmap, start, goal = hall
    planner = DStarLite(costmap)
    planner.plan(start, goal)
    costmap.update(530, 340, np.full((2, 60), 100))
    fresh, repaired = AStar(costmap).plan(start, goal), planner.plan(start, goal)
    assert repaired.cost == pytest.approx(fresh.cost, rel=1e-9)
    assert repaired.expanded < 2 * fresh.expanded
    assert (planner.plan(start, goal).poses == repaired.poses).all()

    later = [planner.plan(Pose(*pose), goal).expanded for pose in repaired.poses[5:100:5]]
    assert later[-1] < fresh.expanded / 100


def test_a_start_that_is_walled_in_fails_without_a_search_of_the_whole_map(monkeypatch):
    monkeypatch.setattr(grid_planner, "_PATIENCE", 0)
    data = np.zeros((1000, 1000))
    data[10, :11] = data[:11, 10] = 100
    planner = DStarLite(point_robot(data))
    with pytest.raises(NoPathError):
        planner.plan(Pose(5, 5), Pose(900, 900))
    assert planner._tree_tracker.current.expanded < data.size / 10


def test_a_cancelled_search_leaves_the_tree_sound(hall):
    costmap, start, goal = hall
    planner, polls = DStarLite(costmap), iter(range(10**6))
    for row in (100, 200, 250):
        with pytest.raises(PlanningCancelledError):
            planner.plan(start, goal, cancel=lambda: next(polls) % 2)
        costmap.update(440, row, np.full((1, 120), 100))
    expected = AStar(costmap).plan(start, goal).cost
    assert planner.plan(start, goal, cancel=threading.Event()).cost == pytest.approx(expected)


@pytest.mark.parametrize(("counter", "value"), [("zero", -(2**62) + 1), ("km", 2**60)])
def test_its_counters_may_run_out(hall, counter, value):
    costmap, start, goal = hall
    planner = DStarLite(costmap)
    planner.plan(start, goal)
    setattr(planner._tree_tracker.current, counter, value)
    goal = Pose(15, 3) if counter == "zero" else goal
    assert planner.plan(Pose(3, 9), goal).cost == pytest.approx(
        AStar(costmap).plan(Pose(3, 9), goal).cost
    )
    assert abs(getattr(planner._tree_tracker.current, counter)) < 2**59


def test_an_idle_planner_does_not_make_memory_grow(hall):
    costmap, start, goal = hall
    idle, rng = DStarLite(costmap), np.random.default_rng(0)
    idle.plan(start, goal)

    def memory_after(changes):
        for _ in range(changes):
            costmap.update(*rng.integers(100, 150, 2), [[rng.choice([0, 100])]])
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    early, late = memory_after(500), memory_after(3000)
    tracemalloc.stop()
    assert late - early < 20_000
    assert idle.plan(start, goal).cost == pytest.approx(AStar(costmap).plan(start, goal).cost)
