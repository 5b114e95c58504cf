"""The curves that Hybrid A* finishes and smooths with."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from scenes import repeatable, seeds

from astar_planner.planners.kinematic._curves import all_curves
from astar_planner.planners.kinematic.motion_model import MotionModel

ORIGIN = (0.0, 0.0, 0.0)


def curves(start, goal, radius=1.0, reverses=False, spins=False, headings=0):
    """Without penalties, so that the first is the shortest."""
    model = MotionModel(radius, reverses, spins, 1, 1, 0, 1).in_cells(1.0)
    start, goal = (dict(zip(("x", "y", "yaw"), pose, strict=True)) for pose in (start, goal))
    found = all_curves(model, start, {"pose": goal, "headings": headings})
    assert not any(moves[:, 2].any() for moves in found)
    return [moves[:, :2] for moves in found]


def drive(start, moves):
    """Round each arc's centre: another formula than the kernel's."""
    place, yaw = complex(*start[:2]), start[2]
    for length, turn in moves:
        ahead = cmath.exp(1j * yaw)
        place += ahead * (length / turn * (cmath.exp(1j * turn) - 1) / 1j if turn else length)
        yaw += turn
    return place, yaw


def awkward_pose(rng):
    """Often on the circles and lines where words change, and often just off them."""
    if rng.random() < 0.5:
        return (*rng.normal(0, rng.choice([0.3, 2, 10]), 2), rng.uniform(-7, 7))
    pose = np.array([*rng.integers(-4, 5, 2), rng.integers(-4, 5) * math.pi / 2])
    return tuple(pose + rng.choice([0, 0, 1e-12]) * rng.normal(size=3))


@repeatable(1500)
@given(seeds)
def test_every_curve_ends_on_its_goal_by_moves_that_the_robot_has(seed):
    rng = np.random.default_rng(seed)
    start, goal = awkward_pose(rng), awkward_pose(rng)
    radius, (reverses, spins) = rng.choice([0, 0.5, 1, 1, 7]), rng.random(2) < 0.5
    headings = rng.integers(3)
    found = curves(start, goal, radius, reverses, spins, headings)
    assert found or (headings == 2 and not spins)
    for moves in found:
        place, yaw = drive(start, moves)
        assert abs(place - complex(*goal[:2])) < 1e-6
        if headings < 2:
            assert abs(math.remainder(yaw - goal[2], math.tau / (1 + headings))) < 1e-7
        for length, turn in moves:
            assert length > -1e-8 or reverses
            assert length or spins or not radius
            assert not (length and turn) or abs(length / turn) == pytest.approx(radius)


@pytest.mark.parametrize("reverses", [False, True])
def test_the_shortest_is_as_short_as_ompls(reverses):
    ompl = pytest.importorskip("ompl.base")
    space = (ompl.ReedsSheppStateSpace if reverses else ompl.DubinsStateSpace)(1.0)
    states, rng, words = (space.allocState(), space.allocState()), np.random.default_rng(0), set()
    for _ in range(20_000):
        goal = awkward_pose(rng)
        for state, (x, y, yaw) in zip(states, (ORIGIN, goal), strict=True):
            state.setX(x), state.setY(y), state.setYaw(yaw)
        best = curves(ORIGIN, goal, reverses=reverses)[0]
        assert np.abs(best[:, 0]).sum() == pytest.approx(space.distance(*states), abs=1e-5), goal
        if len(best) >= 3:
            words.add(np.sign(best + 0.0).tobytes())
    # Dubins has 6 words. Two of Reeds and Shepp's 48 are never needed (Sussmann and Tang, 1991).
    assert len(words) >= (46 if reverses else 6)
