"""D* Lite against our own fresh A* on the same steps, and the cost of a scan."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from measuring import (
    Row,
    best_time,
    in_a_new_process,
    mean_and_95,
    print_table,
    resident_bytes,
    times_faster,
)
from workloads import MAPS, benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import AStar, Costmap, DStarLite, GridMap, Plan, Pose
from astar_planner.settings import Settings
from astar_planner.sim.carmen import read_scans
from astar_planner.sim.replay import ReplanComparison, ReplanResult, empty_map, furthest_pose

ANGLES = np.linspace(-math.pi, math.pi, 360, endpoint=False)
LIDAR_RANGE = 3.5
METRES_A_SCAN = 0.25
BOX_SIDE, BOX_SPACING = 0.6, 8.0  # of the obstacles that the map lacks
SHORTEST_DRIVE = 18.0
DRIVES = 12
SETTINGS = Settings()


def lidar(world: GridMap, pose: Pose) -> np.ndarray:
    distances = np.arange(1, 4 * LIDAR_RANGE / world.resolution) * world.resolution / 4
    beams = complex(pose.x, pose.y) + np.exp(1j * (ANGLES + pose.yaw))[:, None] * distances
    columns, rows = (cells.astype(int) for cells in world.to_grid(beams.real, beams.imag))
    hits = world.data[rows.clip(0, world.height - 1), columns.clip(0, world.width - 1)] > 0
    return np.where(hits.any(axis=1), distances[hits.argmax(axis=1)], math.inf)


def box_at(grid: GridMap, x: float, y: float) -> tuple[int, int, np.ndarray]:
    """The arguments of `Costmap.update` that put a box there."""
    side = round(BOX_SIDE / grid.resolution)
    corner = np.clip(
        np.subtract(grid.cell_at(x, y), side // 2), 0, np.subtract(grid.bounds[2:], side)
    )
    return *corner.tolist(), np.full((side, side), 100)


def pose_after(plan: Plan, metres: float) -> Pose:
    travelled = np.hypot(*np.diff(plan.poses[:, :2], axis=0).T).cumsum()
    return Pose(*plan.poses[min(np.searchsorted(travelled, metres) + 1, len(travelled))].tolist())


def drive(grid: GridMap, start: Pose, goal: Pose) -> Iterator[ReplanResult]:
    """The robot follows D* Lite's path. Boxes stand on the route that the map suggests."""
    costmap, world = benchmark_costmap(grid), benchmark_costmap(grid)
    intended = AStar(world).plan(start, goal)
    for metres in np.arange(5, intended.length - 2, BOX_SPACING):
        world.update(*box_at(grid, *pose_after(intended, metres)[:2]))
    comparison, pose = ReplanComparison(costmap, goal, SETTINGS), start
    while math.dist(pose[:2], goal[:2]) > METRES_A_SCAN:
        costmap.add_scan(pose, ANGLES, lidar(world.grid, pose), LIDAR_RANGE)
        yield (step := comparison.step(pose))
        if not step.plans:
            return
        pose = pose_after(step.plans[0], METRES_A_SCAN)


def intel_log(shared: Path, unseen: int) -> Iterator[ReplanResult]:
    scans = read_scans(shared / "data" / "logs" / "intel-corrected.log.gz")
    poses = [scan.pose for scan in scans]
    grid = empty_map(poses, LIDAR_RANGE, 0.05)
    costmap = benchmark_costmap(GridMap(np.full_like(grid.data, unseen), 0.05, grid.origin))
    comparison = ReplanComparison(costmap, furthest_pose(poses), SETTINGS)
    for scan in scans:
        costmap.add_scan(scan.pose, scan.angles, scan.ranges, LIDAR_RANGE)
        yield comparison.step(scan.pose)


def checked(steps: Iterator[ReplanResult]) -> np.ndarray:
    """Milliseconds of each step that has a route: [step, D* Lite or A*, whole call or search]."""
    steps = list(steps)
    if not all(step.agrees for step in steps):
        raise SystemExit("D* Lite and A* disagree: the comparison would mean nothing")
    pairs = [step.plans for step in steps if step.plans]
    return 1e3 * np.array([[(p.seconds, p.search_seconds) for p in pair] for pair in pairs])


def quickest(run: Callable[[], Iterator[ReplanResult]]) -> np.ndarray:
    """The better of two runs, so that a pause of the machine is not a slow replan."""
    return np.minimum(checked(run()), checked(run()))


def summary(name: str, times: np.ndarray) -> Row:
    (ours, our_search), (fresh, fresh_search) = times.transpose(1, 2, 0)
    return {
        "work": name,
        "calls": f"{len(times):,}",
        "A* ms": mean_and_95(fresh),
        "D* Lite ms": mean_and_95(ours),
        "times faster": times_faster(fresh, ours),
        "in the median": f"{median(fresh) / median(ours):.1f}",
        "and its search alone": f"{median(fresh_search) / median(our_search):.1f}",
    }


def one_box(grid: GridMap, start: Pose, goal: Pose, metres: float) -> Iterator[ReplanResult]:
    """The first plan, and one after a box is put that far along it; if negative, from its end."""
    costmap = benchmark_costmap(grid)
    comparison = ReplanComparison(costmap, goal, SETTINGS)
    yield (step := comparison.step(start))
    costmap.update(*box_at(grid, *pose_after(step.fresh, metres % step.fresh.length)[:2]))
    yield comparison.step(start)


def on_a_map(shared: Path, name: str) -> list[Row]:
    grid = benchmark_grid(shared, name)
    planner, queries = AStar(benchmark_costmap(grid)), benchmark_queries(shared, name)
    trips = [trip for trip in queries if planner.plan(*trip).length > SHORTEST_DRIVE][:DRIVES]
    drives = [quickest(partial(drive, grid, *trip)) for trip in trips]
    near, far = (
        [quickest(partial(one_box, grid, *trip, metres)) for trip in trips] for metres in (2, -1)
    )
    works = {
        "whole drives": drives,
        "the first plan": [times[:1] for times in near],
        "a box 2 m ahead": [times[1:] for times in near],
        "a box 1 m before the goal": [times[1:] for times in far],
    }
    return [summary(f"{name}, {work}", np.vstack(times)) for work, times in works.items()]


def restless_scans(costmap: Costmap) -> Iterator[Callable[[], None]]:
    """Scans that each move the sensed obstacles all round the robot: the worst case."""
    rng = np.random.default_rng(1)
    while True:
        pose = Pose(*rng.uniform(9.5, 10.5, 2))
        yield partial(costmap.add_scan, pose, ANGLES, rng.uniform(2.5, 6, len(ANGLES)))


def scan_cost() -> list[Row]:
    build = best_time(partial(benchmark_costmap, GridMap(np.zeros((2000, 2000), np.int8))))
    rows = []
    for side in (400, 4000):
        scans = restless_scans(benchmark_costmap(GridMap(np.zeros((side, side), np.int8))))
        scan = median(best_time(next(scans), runs=1) for _ in range(1000))
        rows.append(
            {
                "cells": f"{side} x {side}",
                "median scan ms": f"{scan:.2f}",
                "share of building an empty 2000 x 2000 costmap": f"1 / {build / scan:.0f}",
            }
        )
    return rows


def memory_over(count: int) -> Row:
    """One planner replans after every tenth scan, and another is left idle."""
    costmap = benchmark_costmap(GridMap(np.zeros((800, 800), np.int8)))
    busy, idle = DStarLite(costmap), DStarLite(costmap)
    idle.plan(Pose(2, 2), Pose(38, 30))
    row = {"after scans": "resident MB"}
    for number, scan in zip(range(1, count + 1), restless_scans(costmap), strict=False):
        scan()
        if number % 10 == 0:
            busy.plan(Pose(2, 2 + number % 7), Pose(38, 30))
        if number in (count // 100, count // 10, count // 2, count):
            row[f"{number:,}"] = f"{resident_bytes() / 1e6:.1f}"
    return row


def print_tables(shared: Path) -> None:
    drives = [row for name in MAPS[2:] for row in on_a_map(shared, name)]
    logs = [
        summary(f"Intel log, unseen is {word}", quickest(partial(intel_log, shared, value)))
        for word, value in (("unknown", -1), ("free", 0))
    ]
    print_table("Replanning against A*", drives + logs)
    print_table("A scan", scan_cost())
    print_table("Memory", [in_a_new_process(memory_over, 100_000)])
