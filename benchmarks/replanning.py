"""D* Lite against our own fresh A* on the same steps, and the cost of a scan."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
from measuring import Row, best_time, in_a_new_process, print_table, resident_bytes
from workloads import MAPS, benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import AStar, Costmap, DStarLite, GridMap, Plan, Pose
from astar_planner.settings import Settings
from astar_planner.sim.carmen import read_scans
from astar_planner.sim.replay import ReplanComparison, ReplanResult, empty_map, furthest_pose

ANGLES = np.linspace(-math.pi, math.pi, 360, endpoint=False)
LIDAR_RANGE = 3.5
METRES_A_SCAN = 0.25
BOX_SIDE, BOX_SPACING = 0.6, 8.0  # of the obstacles that the map lacks
SHORTEST_DRIVE = 15.0
DRIVES = 12
SETTINGS = Settings()

Pairs = list[tuple[Plan, Plan]]  # repaired and fresh, for each step that has a route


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


def quickest(run: Callable[[], Iterator[ReplanResult]]) -> Pairs:
    """Each step's better times of two runs, so that a pause of the machine is not a slow replan."""

    def better(a: Plan, b: Plan) -> Plan:
        seconds, search = min(a.seconds, b.seconds), min(a.search_seconds, b.search_seconds)
        return dataclasses.replace(a, seconds=seconds, search_seconds=search)

    first, second = list(run()), list(run())
    if not all(step.agrees for step in first):
        raise SystemExit("D* Lite and A* disagree: the comparison would mean nothing")
    both = zip(first, second, strict=True)
    return [tuple(map(better, a.plans, b.plans)) for a, b in both if a.plans]


def summary(name: str, drives: list[Pairs]) -> Row:
    searches = [np.array([[p.search_seconds for p in pair] for pair in pairs]) for pairs in drives]
    repair, fresh = np.median(np.vstack([times[1:] for times in searches]), axis=0)
    totals = np.array([times.sum(axis=0) for times in searches])
    calls = np.median([[p.seconds for p in pair] for pairs in drives for pair in pairs], axis=0)
    return {
        "drives": name,
        "replans": f"{sum(len(times) - 1 for times in searches):,}",
        "median A* ms": f"{1e3 * fresh:.2f}",
        "median repair ms": f"{1e3 * repair:.3f}",
        "times faster, median": f"{fresh / repair:.1f}",
        "whole drives": f"{totals[:, 1].sum() / totals[:, 0].sum():.1f}",
        "worst drive": f"{(totals[:, 1] / totals[:, 0]).min():.1f}",
        "slowest replan / trip": f"{max(t[1:, 0].max() / t[:, 1].max() for t in searches):.1f}",
        "median with smoothing": f"{calls[1] / calls[0]:.1f}",
    }


def drives_on(shared: Path, name: str) -> list[Row]:
    grid = benchmark_grid(shared, name)
    planner = AStar(benchmark_costmap(grid))
    lengths = {trip: planner.plan(*trip).length for trip in benchmark_queries(shared, name)}
    trips = [trip for trip, length in lengths.items() if length > SHORTEST_DRIVE]
    choices = {"first": trips[:DRIVES], "longest": sorted(trips, key=lengths.get)[-DRIVES:]}
    return [
        summary(
            f"{name}, {word} {DRIVES} ({mean(map(lengths.get, chosen)):.0f} m)",
            [quickest(partial(drive, grid, *trip)) for trip in chosen],
        )
        for word, chosen in choices.items()
    ]


def change_beside_goal(shared: Path, name: str) -> Row:
    """A box across the route 1 m before the goal, while the robot is still at the start."""
    grid = benchmark_grid(shared, name)

    def block(start: Pose, goal: Pose) -> Iterator[ReplanResult]:
        costmap = benchmark_costmap(grid)
        comparison = ReplanComparison(costmap, goal, SETTINGS)
        yield (step := comparison.step(start))
        costmap.update(*box_at(grid, *pose_after(step.fresh, step.fresh.length - 1)[:2]))
        yield comparison.step(start)

    runs = [quickest(partial(block, *trip)) for trip in benchmark_queries(shared, name)]
    firsts = [ours.search_seconds / fresh.search_seconds for (ours, fresh), *_ in runs]
    ratios = [run[1][0].search_seconds / run[1][1].search_seconds for run in runs if run[1:]]
    return {
        "map": name,
        "trips": f"{len(ratios)}",
        "replan / fresh A*, median": f"{median(ratios):.2f}",
        "worst": f"{max(ratios):.1f}",
        "first plan / A*, median": f"{median(firsts):.1f}",
        "worst first plan": f"{max(firsts):.1f}",
    }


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
    drives = [row for name in MAPS[2:] for row in drives_on(shared, name)]
    logs = [
        summary(f"Intel log, unseen is {word}", [quickest(partial(intel_log, shared, value))])
        for word, value in (("unknown", -1), ("free", 0))
    ]
    print_table("Replanning against A*", drives + logs)
    print_table("A change beside the goal", [change_beside_goal(shared, name) for name in MAPS[2:]])
    print_table("A scan", scan_cost())
    print_table("Memory", [in_a_new_process(memory_over, 100_000)])
