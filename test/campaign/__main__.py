"""Checks the planners against Shapely. Each failure prints the command that repeats it."""

import argparse
import os
import sys
from pathlib import Path

from campaign import overlaps, refusals
from campaign.indoor_trips import CARTS, MAPS
from campaign.report import run

COUNTS = {"overlaps": 1_000_000, "maps": 1000, "gaps": 500}
_TRIPS_PER_TASK = 100


def seed_range(text):
    first, colon, end = text.partition(":")
    seeds = range(int(first or 0), int(end or 2**31) if colon else int(first) + 1)
    if not seeds or seeds.start < 0:
        raise ValueError(text)
    return seeds


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run_part(part, arguments):
    count, seeds, jobs = arguments.count or COUNTS[part], arguments.seeds, arguments.jobs
    if part == "overlaps":
        return run(overlaps.trial, seeds[: 10 * count + 100], count, jobs)
    seeds = seeds[:count]
    if part == "gaps":
        return run(refusals.gap_trial, seeds, len(seeds), jobs)
    tasks = [
        (arguments.shared, name, cart, seeds[first : first + _TRIPS_PER_TASK])
        for name in arguments.map or MAPS
        for cart in arguments.cart or CARTS
        for first in range(0, len(seeds), _TRIPS_PER_TASK)
    ]
    return run(refusals.map_trial, tasks, sum(len(task[-1]) for task in tasks), jobs)


def main(argv=None):
    parser = argparse.ArgumentParser(prog="campaign", description=__doc__)
    add = parser.add_argument
    add("part", nargs="?", choices=COUNTS, help="run one part")
    add("--count", type=positive, help=f"paths, trips for each map and cart, or walls: {COUNTS}")
    add("--seeds", type=seed_range, default="0:", help="N, FIRST: or FIRST:END, without END")
    add("--jobs", type=positive, default=os.cpu_count(), help="processes; one a core by default")
    add("--map", action="append", choices=MAPS, help="only this map; may be repeated")
    add("--cart", action="append", choices=CARTS, help="only this cart on the maps; likewise")
    shared = os.environ.get("SHARED", Path(__file__).parents[3] / "shared")
    add("--shared", type=Path, default=shared, help="the folder that holds data/ros_maps")
    arguments = parser.parse_args(argv)
    parts = [arguments.part] if arguments.part else list(COUNTS)
    if "maps" in parts and not (arguments.shared / "data" / "ros_maps").is_dir():
        parser.error(f"{arguments.shared} has no data/ros_maps folder")
    has_failed = False
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        report = run_part(part, arguments)
        report.print_tables()
        failed, seconds = len(report.failures), report.cpu_seconds
        print(f"\n{part}: {report.done:,} done, {failed:,} failed, in {seconds:.1f} s of CPU time")
        has_failed |= failed > 0
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
