"""Drives seeded trips among people and doors, with localisation noise, and lists every miss."""

import argparse
import csv
import multiprocessing
import os
import shlex
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measuring import Row, print_table

from astar_planner import MapWarning
from astar_planner.cli import drive
from astar_planner.cli.arguments import Parser

WORLD = ("--walkers", "2", "--doors", "1", "--localisation-noise", "0.02")
COMMON_MAPS = ("nav2_depot", "aws_hospital", "willow_garage")
SMALL_MAPS = ("nav2_tb3_sandbox", "turtlebot3_house", *COMMON_MAPS)
LARGE_MAPS = ("nav2_warehouse", "aws_small_warehouse", *COMMON_MAPS)
ROUND_PLANNERS = ("auto", "auto", "astar", "auto", "auto", "hybrid", "auto", "auto", "lattice")
BOX_PLANNERS = ("auto", "auto", "astar", "auto", "auto", "dstar_lite", "auto", "auto", "lattice")
LONGEST_TRIPS = (7, 7, 7, 7, 7, 7, 25)  # metres; a short one meets as many people and doors
# 4, 5, 7 and 9 share no factor, so taking each list in turn gives every combination equally often.
ROBOTS = (
    ("burger", SMALL_MAPS, ROUND_PLANNERS),
    ("waffle", SMALL_MAPS, BOX_PLANNERS),
    ("turtlebot4", SMALL_MAPS, ROUND_PLANNERS),
    ("amr", LARGE_MAPS, BOX_PLANNERS),
)
BATCH = 8  # trips that share one costmap


class Batch(NamedTuple):
    """Consecutive trips of one seed, with one robot and planner on one map."""

    map_file: Path
    robot: str
    planner: str
    longest: float
    seed: int
    numbers: range

    def command(self, numbers: range) -> list[str]:
        """The arguments of `astar-planner` that drive those of its trips."""
        return [
            *("drive", str(self.map_file), "--robot", self.robot, "--planner", self.planner),
            *(*WORLD, "--longest-trip", str(self.longest), "--seed", str(self.seed)),
            *("--first-trip", str(numbers.start), "--trips", str(len(numbers))),
        ]


class Record(NamedTuple):
    """One trip, as a row of the CSV file."""

    number: int
    map: str
    robot: str
    planner: str
    problem: str
    has_collided: bool
    shortfall: str
    touches: int
    metres: float
    seconds: float
    cpu_seconds: float
    command: str


def batches(shared: Path, trips: int, seed: int) -> list[Batch]:
    """In an order of which any beginning is a fair sample."""
    found = []
    for index, first in enumerate(range(1, trips + 1, BATCH)):
        robot, maps, planners = ROBOTS[index % len(ROBOTS)]
        [map_file] = (shared / "data/ros_maps" / maps[index % len(maps)]).glob("*.yaml")
        numbers = range(first, min(first + BATCH, trips + 1))
        planner, longest = (each[index % len(each)] for each in (planners, LONGEST_TRIPS))
        found.append(Batch(map_file, robot, planner, longest, seed, numbers))
    return found


def run(batch: Batch) -> list[Record]:
    """Sets the trips up from the command's own arguments, so that it repeats them."""
    warnings.simplefilter("ignore", MapWarning)
    parser, records, began = Parser(), [], time.process_time()
    drive.add_to(parser.add_subparsers())
    _, driver, trip = drive.prepare(parser.parse_args(batch.command(batch.numbers)))
    for number in batch.numbers:
        outcome, ended = driver.drive(trip(number)), time.process_time()
        records.append(
            Record(
                *(number, batch.map_file.parent.name, batch.robot, batch.planner),
                *(outcome.problem, outcome.has_collided, str(outcome.shortfall or "")),
                outcome.touches,
                *(round(each, 2) for each in (outcome.metres, outcome.seconds, ended - began)),
                shlex.join(["astar-planner", *batch.command(range(number, number + 1))]),
            )
        )
        began = ended
    return records


def totals(title: str, records: list[Record], key: Callable[[Record], str]) -> list[Row]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return [
        {
            title: name,
            "arrived": f"{sum(not each.problem for each in group):,} / {len(group):,}",
            "of them, short of the goal": f"{sum(bool(each.shortfall) for each in group):,}",
            "collided": f"{sum(each.has_collided for each in group):,}",
            "touched by a walker": f"{sum(bool(each.touches) for each in group):,}",
            "km": f"{sum(each.metres for each in group) / 1000:.1f}",
            "CPU s a trip": f"{sum(each.cpu_seconds for each in group) / len(group):.2f}",
        }
        for name, group in [*sorted(groups.items()), ("all", records)]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("--trips", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=1, help="go on from the batch with this trip")
    parser.add_argument("--seed", type=int, default=2025)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--csv", type=Path, default="build/trips.csv", help="gets a row a trip")
    options = parser.parse_args()
    tasks = batches(options.shared, options.trips, options.seed)[(options.first - 1) // BATCH :]
    records = []
    options.csv.parent.mkdir(parents=True, exist_ok=True)
    with (
        options.csv.open("w", buffering=1, encoding="utf-8", newline="") as file,
        multiprocessing.Pool(options.jobs) as pool,
    ):
        writer = csv.writer(file)
        writer.writerow(Record._fields)
        for finished in pool.imap_unordered(run, tasks):
            records += finished
            writer.writerows(finished)
            for miss in (record for record in finished if record.problem):
                print(f"Trip {miss.number} {miss.problem}\n  {miss.command}", flush=True)
    by_robot = totals("robot, planner", records, lambda each: f"{each.robot}, {each.planner}")
    print_table("Trips by robot", by_robot)
    print_table("Trips by map", totals("map", records, lambda each: each.map))


if __name__ == "__main__":
    main()
