"""Drives seeded trips on four public maps with each planner and as under Nav2; lists every miss."""

import argparse
import multiprocessing
import warnings
from pathlib import Path
from statistics import median

from measuring import Row, print_table

from astar_planner import MapWarning, load_map
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.trips import TripMaker

MAPS = ("nav2_tb3_sandbox", "nav2_depot", "aws_hospital", "willow_garage")
LARGE_ROBOTS_MAPS = ("nav2_warehouse", *MAPS[1:])  # the sandbox has no room for one
NAV2 = "nav2"  # not a planner: the default one, asked for a whole path once a second


def drive(shared: Path, name: str, planner: str, robot: str, trips: int, seed: int) -> Row:
    """The trips of `astar-planner drive MAP --trips N --planner PLANNER --robot ROBOT --seed S`."""
    warnings.simplefilter("ignore", MapWarning)
    grid, preset = load_map(*(shared / "data/ros_maps" / name).glob("*.yaml")), PRESETS[robot]
    settings = DriveSettings(planner="auto" if planner == NAV2 else planner, **preset.settings)
    driver = Driver.on(grid, preset, settings, like_nav2=planner == NAV2)
    maker = TripMaker(grid, driver.planner.costmap.robot.circumscribed_radius)
    outcomes = []
    for number in range(trips):
        outcomes.append(outcome := driver.drive(maker.make(seed, number)))
        if outcome.problem:
            print(f"{name}, {planner}: trip {number + 1} {outcome.problem}", flush=True)
    misses = [100 * outcome.goal_distance for outcome in outcomes if not outcome.problem]
    return {
        "map, planner": f"{name.removeprefix('nav2_')}, {planner}",
        "arrived": f"{sum(not outcome.problem for outcome in outcomes)} / {trips}",
        "collisions": f"{sum(outcome.has_collided for outcome in outcomes)}",
        "cm from the goal, median / worst": f"{median(misses):.0f} / {max(misses):.0f}",
        "km": f"{sum(outcome.metres for outcome in outcomes) / 1000:.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("--trips", type=int, default=200)
    parser.add_argument("--robot", choices=PRESETS, default="turtlebot4")
    parser.add_argument("--seed", type=int, default=22)
    parser.add_argument("--planners", nargs="+", default=["astar", "dstar_lite", "hybrid", NAV2])
    options = parser.parse_args()
    tasks = [
        (options.shared, name, planner, options.robot, options.trips, options.seed)
        for name in (LARGE_ROBOTS_MAPS if options.robot == "amr" else MAPS)
        for planner in options.planners
    ]
    with multiprocessing.Pool() as pool:
        print_table(f"Trips of a {options.robot}", pool.starmap(drive, tasks, chunksize=1))


if __name__ == "__main__":
    main()
