"""A robot crosses recorded crowds, from its scans alone. It also times one whole step."""

import argparse
import math
import multiprocessing
import time
from pathlib import Path
from statistics import mean, median

import numpy as np
from measuring import Row, print_table

from astar_planner import Autopilot, Costmap, GridMap, Pose, Robot
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.sim.crowd_file import load_crowd
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import Body, Lidar, Preset
from astar_planner.sim.scene import Disc, Scene
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import crossing_of

SCENES = {"zara01": "crowds_zara01", "hotel": "biwi_hotel", "students003": "students003"}
MOTION = {
    "desired_linear_vel": 1.0,
    "max_linear_accel": 1.0,
    "max_angular_vel": 1.5,
    "max_angular_accel": 3.0,
}
DISC = Preset(
    Body(radius=0.25), Lidar("laser", 0.0, 720, 0.0, 8.0, period=0.1), 1.0, 1.5, {}, 1.0, 3.0
)


def cross(
    file: Path, seed: int, numbers: range, avoids: bool
) -> list[tuple[bool, bool, bool, float]]:
    """For each: touched, while driving towards them, arrived, and time over the straight line's."""
    crowd = load_crowd(file)
    settings = DriveSettings(robot_radius=0.25, avoid_moving_obstacles=avoids, **MOTION)
    driver, results = Driver.on(crowd.floor(), DISC, settings), []
    for number in numbers:
        start, goal, *_ = trip = crossing_of(crowd, seed, number)
        near = []

        def note(robot: SimulatedRobot, _: Autopilot, goal: Pose = goal, near: list = near) -> None:
            near.append(math.dist(robot.pose[:2], goal[:2]) <= settings.xy_goal_tolerance)

        result = driver.drive(trip, note)
        if result.problem:
            print(f"{file.stem}: crossing {number + 1} {result.problem}", flush=True)
        seconds = near.index(True) * DISC.lidar.period if True in near else math.nan
        ratio = seconds * DISC.top_speed / math.dist(start[:2], goal[:2])
        results.append((result.touches > 0, result.has_collided, not result.problem, ratio))
    return results


def row_of(name: str, results: list[tuple[bool, bool, bool, float]]) -> Row:
    touched, towards, arrived, ratios = zip(*results, strict=True)
    return {
        "scene": name,
        "touched": f"{sum(touched)} ({mean(touched):.1%})",
        "while driving towards them": f"{sum(towards)} ({mean(towards):.1%})",
        "arrived": f"{sum(arrived)} / {len(results)}",
        "time / straight line's": f"{np.nanmean(ratios):.2f}",
    }


def step_cost() -> Row:
    """Among 30 walkers, who circle round the robot while it plans in time."""
    grid, random = GridMap(np.zeros((400, 1200), np.int8)), np.random.default_rng(0)
    pilot, plain = Autopilot(grid, Robot(0.25), **MOTION), Costmap(grid, Robot(0.25))
    pilot.set_goal(Pose(59, 10))
    robot = SimulatedRobot(DISC, Scene(grid), Pose(10, 10))
    radii, rates = random.uniform(1.5, 6.5, 38), random.choice([-1, 1], 38)
    phases, steps, scans, tracks = random.uniform(0, math.tau, 38), [], [], []
    for tick in range(400):
        places = complex(*robot.pose[:2]) + radii * np.exp(
            1j * (phases + rates * tick / 10 / radii)
        )
        robot.scene.discs = [Disc(place, 0.25) for place in places.tolist()]
        ranges, began = robot.scan(), time.perf_counter()
        velocity = pilot.step(tick / 10, robot.pose, robot.angles, ranges, 8.0)
        middle = time.perf_counter()
        plain.add_scan(robot.pose, robot.angles, ranges, 8.0)
        if pilot.timed_path:
            steps.append(middle - began)
            scans.append(time.perf_counter() - middle)
            tracks.append(len(pilot.tracks))
        robot.pose = robot.pose.after(velocity, 0.1)
    return {
        "tracks": f"{median(tracks):.0f}",
        "whole step, ms": f"{1e3 * median(steps):.2f}",
        "`add_scan` of the same scan, ms": f"{1e3 * median(scans):.2f}",
        "ratio": f"{median(steps) / median(scans):.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("--crossings", type=int, default=200)
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--scenes", nargs="*", choices=SCENES, default=list(SCENES))
    parser.add_argument("--untracked", action="store_true", help="take people for fixed obstacles")
    options, rows = parser.parse_args(), []
    print_table("One step", [step_cost()])
    with multiprocessing.Pool() as pool:
        for name in options.scenes:
            file = options.shared / f"data/crowds/{SCENES[name]}.txt"
            parts = [range(first, options.crossings, 10) for first in range(10)]
            tasks = [(file, options.seed, part, not options.untracked) for part in parts]
            rows.append(
                row_of(name, [each for part in pool.starmap(cross, tasks, 1) for each in part])
            )
    if rows:
        print_table("Crossings", rows)


if __name__ == "__main__":
    main()
