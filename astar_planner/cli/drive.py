"""`astar-planner drive`: planner, follower and a simulated robot, with no ROS."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

from astar_planner.assembly import planner_name
from astar_planner.cli.arguments import add_pose, add_settings, number, settings_from
from astar_planner.cli.files import CommandFiles, gif_file, planning_inputs, writing
from astar_planner.geometry import as_pose
from astar_planner.maps.files import user_path
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.loading import load_map
from astar_planner.settings import Rule, normalised
from astar_planner.sim.demo_scene import DEMO_MAP, DEMO_TRIP
from astar_planner.sim.driving import Driver, DriveSettings, TripResult
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import disc_from
from astar_planner.sim.trips import Trip, TripMaker

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_TRIPS = Rule("Drive this many random trips, with surprise obstacles", int, limits=(1, 1e6))
_SEED = Rule("The same seed gives the same trips (default: 0)", int, limits=(0, 2**63))

_EXAMPLES = """\
examples:
  astar-planner drive --gif demo.gif
  astar-planner drive map.yaml --start 1 2 --goal 8 3 1.57 --obstacle 4 2.5 0.3 --robot burger
  astar-planner drive map.yaml --trips 20 --seed 1 --planner hybrid

exit status: 0 every trip arrived, 1 a collision or a missed goal, 2 bad input"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "drive",
        help="drive a simulated robot, which replans round what its lidar finds",
        usage="%(prog)s [MAP] [--start X Y [YAW] --goal X Y [YAW] | --trips N] [options]",
        description="Drive a simulated robot. With no arguments, it crosses the built-in\n"
        "warehouse and finds an aisle blocked. --robot sets its size and speeds.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "map", type=user_path, nargs="?", metavar="MAP", help="map_server YAML or Moving AI .map"
    )
    for end in ("start", "goal"):
        add_pose(parser, f"--{end}", f"{end} pose; the yaw is 0 if left out", required=False)
    parser.add_argument(
        "--obstacle",
        action="append",
        nargs=3,
        type=number,
        metavar=("X", "Y", "RADIUS"),
        help="a disc that the map lacks; may be repeated",
    )
    parser.add_argument("--trips", metavar="N", help=_TRIPS.help)
    parser.add_argument("--seed", default=0, metavar="S", help=_SEED.help)
    parser.add_argument(
        "--robot",
        type=normalised,
        choices=PRESETS,
        default="turtlebot4",
        help="(default: %(default)s)",
    )
    parser.add_argument("--gif", type=gif_file, metavar="FILE", help="animate the first trip")
    add_settings(parser, DriveSettings)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    return CommandFiles(
        planning_inputs(arguments.map or DEMO_MAP, arguments), {"--gif": arguments.gif}
    )


def _run(arguments: argparse.Namespace) -> str | None:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    from astar_planner.viz.drive_animation import DriveAnimation

    preset, path = PRESETS[arguments.robot], arguments.map or DEMO_MAP
    preset_settings = dict(preset.settings)
    if arguments.robot_radius is not None:  # the preset's footprint would override it
        preset_settings["footprint"] = ""
    settings = settings_from(arguments, DriveSettings, preset_settings)
    grid = load_map(path)
    driver = Driver(grid, preset, settings)
    count = None if arguments.trips is None else _TRIPS.parse("--trips", arguments.trips)
    trips = _trips(arguments, count, grid, driver.planner.costmap.robot.circumscribed_radius)

    outcomes: list[TripResult] = []
    for trip in tqdm(trips, total=count, unit="trip", leave=False, disable=None):
        animation = (
            DriveAnimation(driver.planner, trip.goal) if arguments.gif and not outcomes else None
        )
        outcomes.append(driver.drive(trip, animation.record if animation else None))
        if animation:
            with writing(arguments.gif):
                animation.save(arguments.gif)

    name = planner_name(driver.planner.costmap.robot, settings, replans=True)
    print(f"{arguments.robot} with {name}: {_summary(outcomes)}")
    if arguments.gif:
        print(f"Animation: {arguments.gif}")
    failed = sum(bool(outcome.problem) for outcome in outcomes)
    return f"{failed:,} of {len(outcomes):,} trips failed" if failed else None


def _trips(
    arguments: argparse.Namespace, count: int | None, grid: GridMap, radius: float
) -> Iterable[Trip]:
    discs = [disc_from(numbers, "--obstacle") for numbers in arguments.obstacle or ()]
    if count:
        if arguments.start or arguments.goal or discs:
            raise ValueError("--trips draws its own start, goal and obstacles")
        seed = _SEED.parse("--seed", arguments.seed)
        maker = TripMaker(grid, radius)
        return (maker.make(seed, index) for index in range(count))
    if arguments.start and arguments.goal:
        return [Trip(as_pose(arguments.start, "--start"), as_pose(arguments.goal, "--goal"), discs)]
    if arguments.map or arguments.start or arguments.goal:
        raise ValueError("give both --start and --goal, or --trips")
    return [DEMO_TRIP._replace(discs=DEMO_TRIP.discs + discs)]


def _summary(outcomes: list[TripResult]) -> str:
    problems, collisions, seconds, metres, routes, _, shortfalls = zip(*outcomes, strict=True)
    short = sum(map(bool, shortfalls))
    note = f" ({short:,} short of the goal)" if short else ""
    lines = [
        f"{problems.count(''):,} of {len(outcomes):,} arrived{note}, {sum(collisions):,} collided.",
        f"It drove {sum(metres):,.1f} m in {sum(seconds):,.0f} simulated seconds, "
        f"on {sum(routes):,} routes.",
    ]
    for index, outcome in enumerate(outcomes, start=1):
        if outcome.problem or outcome.shortfall:
            lines.append(f"Trip {index} {outcome.problem or f'ended {outcome.shortfall}'}")
    return "\n".join(lines)
