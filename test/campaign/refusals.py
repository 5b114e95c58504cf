"""No trip is refused that a robot one cell wider all round can make, and no search gives up."""

from functools import cached_property

import numpy as np

from astar_planner import (
    Costmap,
    GridMap,
    PlanningError,
    Pose,
    Robot,
    SearchLimitError,
    make_planner,
)
from astar_planner.planners.registry import PLANNERS
from campaign.geometry import BlockedCells, body_of, to_world
from campaign.indoor_trips import CARTS, cart_trips, indoor_map, padded_cart
from campaign.overlaps import plan_fault
from campaign.report import Report, describe_trip
from campaign.scenes import Scene

_SPARE_CELLS = range(-3, 4)  # by which a gap is wider than the padded robot
_CELL = 0.05


class _TripChecker:
    """Plans with default settings, and asks a wider robot about each refusal."""

    def __init__(self, planner_name, grid, cells, robot):
        self._planner_name = planner_name
        self._scene = Scene(Costmap(grid, robot), body_of(robot, grid.resolution), cells)
        self._planner = make_planner(planner_name, self._scene.costmap)

    @cached_property
    def _wider_planner(self):
        grid, robot = self._scene.costmap.grid, self._scene.costmap.robot
        radius = robot.radius - robot.padding if robot.footprint is None else None
        wider = Robot(radius, robot.footprint, robot.padding + grid.resolution)
        return make_planner(self._planner_name, Costmap(grid, wider))

    def check(self, start, goal):
        """The outcome, "paths" or an error's name, and what is wrong with it, if anything."""
        try:
            plan = self._planner.plan(start, goal)
        except PlanningError as error:
            outcome, gave_up = type(error).__name__, isinstance(error, SearchLimitError)
        else:
            return "paths", plan_fault(self._scene, plan, start)
        try:
            self._wider_planner.plan(start, goal)
        except PlanningError:
            return outcome, f"{outcome}, and a wider robot has no path" if gave_up else None
        return outcome, f"{outcome}, though a wider robot has a path"


def map_trial(task):
    """The trips of some seeds, for one cart on one indoor map."""
    shared, name, cart, seeds = task
    grid, cells = indoor_map(shared, name)
    checker = _TripChecker("hybrid", grid, cells, padded_cart(cart, grid))
    report, rows = Report(done=len(seeds)), {"map, cart": f"{name}, {cart}"}
    for seed, trip in zip(seeds, cart_trips(shared, name, cart, seeds), strict=True):
        outcome, fault = checker.check(*trip)
        report.count(rows, outcome)
        if fault:
            options = f"maps --map {name} --cart {cart} --seeds {seed}"
            report.fail(rows, options, f"{fault}: {describe_trip(*trip)}")
    return report


def gap_trial(seed):
    """One trip across a hall's dividing wall, as a gap in that wall widens cell by cell.

    Even seeds take the carts in turn, and odd seeds a disc with each planner in turn. Half of the
    walls have a wide door too, far from the gap, so that there is a path throughout.
    """
    rng, report = np.random.default_rng(seed), Report(done=1)
    if seed % 2:
        kind, planner_name = "disc", list(PLANNERS)[seed // 2 % len(PLANNERS)]
        robot = Robot(radius=rng.uniform(0.1, 0.5), padding=_CELL)
        width = 2 * robot.radius / _CELL
    else:
        cart, planner_name = list(CARTS)[seed // 2 % len(CARTS)], "hybrid"
        kind, robot = f"{cart} cart", Robot(footprint=CARTS[cart], padding=_CELL)
        width = np.ptp(robot.footprint[:, 1]) / _CELL + 2
    hall = _Hall(rng, robot.circumscribed_radius / _CELL)
    had_path = False
    for spare in (None, *_SPARE_CELLS):
        grid = hall.with_gap(0 if spare is None else width + spare)
        checker = _TripChecker(planner_name, grid, BlockedCells(grid.data > 0), robot)
        outcome, fault = checker.check(*hall.trip)
        if not fault and outcome != "paths":
            if had_path:
                fault = f"{outcome}, though there was a path before the gap widened"
            elif hall.has_door or spare == _SPARE_CELLS[-1]:
                fault = f"{outcome}, though there is ample room"
        had_path |= outcome == "paths"
        gap = "no gap" if spare is None else f"{spare:+}"
        rows = {"robot": kind, "cells to spare": gap}
        report.count(rows, outcome)
        if fault:
            where = f"{planner_name}, {kind}, cells to spare {gap}, {describe_trip(*hall.trip)}"
            report.fail(rows, f"gaps --seeds {seed}", f"{fault}: {where}")
    return report


class _Hall:
    """A square map that a wall divides at any angle, with a trip from one side to the other."""

    def __init__(self, rng, reach):
        size = rng.choice([160, 240, 400])
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.8 else rng.integers(8) * np.pi / 4
        centre, direction = (size / 2 + rng.random(2)) @ (1, 1j), np.exp(1j * angle)
        rows, columns = np.indices((size, size)) + 0.5
        offsets = (columns + 1j * rows - centre) / direction
        self._wall = np.abs(offsets.imag) < rng.uniform(0.75, 3)
        self._from_gap = np.abs(offsets.real + 0.2 * size)
        self.has_door = rng.random() < 0.5
        if self.has_door:
            self._wall &= np.abs(offsets.real - 0.3 * size) > reach + 4
        along = rng.uniform(-0.2, 0.05, 2) * size
        across = rng.uniform(reach + 6, 0.25 * size, 2) * (1, -1)
        ends = centre + (along + 1j * across) * direction
        poses = np.column_stack([ends.real, ends.imag, rng.uniform(-np.pi, np.pi, 2)])
        self.trip = [Pose(*pose) for pose in to_world(self.with_gap(0), poses).tolist()]

    def with_gap(self, width):
        """The map, without the wall's cells whose centres are in a gap of `width` cells."""
        return GridMap(100 * (self._wall & (self._from_gap >= width / 2)).astype(np.int8), _CELL)
