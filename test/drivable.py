"""Whether a path can be driven, judged from its poses alone."""

import math

import numpy as np
import pytest

from astar_planner.geometry import distances_along


def travels_and_turns(poses):
    """Each step's signed length, its slip sideways, and its change of yaw."""
    yaws = np.array([math.remainder(yaw, math.tau) for yaw in poses[:, 2]])
    turns = np.angle(np.exp(1j * np.diff(yaws)))
    steps = np.diff(poses[:, :2], axis=0) @ (1, 1j) * np.exp(-1j * (yaws[:-1] + turns / 2))
    return steps.real, steps.imag, turns


def sharpest_turn(poses):
    """In degrees within 10 cm, leaving out 30 cm at each end."""
    along, (dx, dy) = distances_along(poses), np.diff(poses[:, :2], axis=0).T
    stations = np.arange(0.3, along[-1] - 0.3, 0.02)
    headings = np.interp(stations, (along[1:] + along[:-1]) / 2, np.unwrap(np.arctan2(dy, dx)))
    return math.degrees(np.abs(headings[5:] - headings[:-5]).max(initial=0))


def assert_drivable(plan, cell, turning_radius=0.4, allow_reverse=False, turn_in_place=True):
    travels, slips, turns = travels_and_turns(plan.poses)
    rounding = 4 * np.spacing(np.abs(plan.poses[:, :2]).max())
    assert (np.abs(slips) < 2e-3 * cell + rounding).all()
    assert (np.abs(travels) <= 1.5 * cell).all()
    assert (np.abs(turns) < 0.16).all()
    is_spin = np.abs(travels) < 1e-9
    assert (np.abs(turns[is_spin]) > 1e-6).all(), "a pose is repeated"
    assert turn_in_place or not turning_radius or not is_spin.any()
    assert allow_reverse or (travels > -1e-9).all()
    arcs = (np.abs(turns) - 2e-4) * turning_radius
    assert (arcs <= 1.001 * np.abs(travels) + 2e-3 * cell + rounding)[~is_spin].all()
    if not turning_radius:
        assert (np.abs(turns[~is_spin]) < 2e-4).all()

    moving = np.flatnonzero(~is_spin)
    flips = np.sign(travels[moving[1:]]) != np.sign(travels[moving[:-1]])
    assert plan.cusps == tuple(moving[1:][flips])
    assert plan.length == pytest.approx(np.abs(travels).sum(), abs=1e-3)
