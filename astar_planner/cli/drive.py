"""`astar-planner drive`: planner, follower and a simulated robot, with no ROS."""

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from astar_planner.assembly import build_shape
from astar_planner.cli.arguments import add_pose, add_settings, number, printable
from astar_planner.cli.files import CommandFiles, gif_file, writing
from astar_planner.cli.robot_options import RobotOptions, add_robot_options, robot_files
from astar_planner.geometry import as_pose
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.settings import Rule, normalised
from astar_planner.sim.demo_scene import DEMO_MAP, DEMO_TRIP
from astar_planner.sim.driving import Driver, TripResult
from astar_planner.sim.presets import PRESETS, Body
from astar_planner.sim.scene import disc_from
from astar_planner.sim.trips import Trip, TripMaker

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_DEFAULT_ROBOT = "turtlebot4"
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
        help=f"(default: {_DEFAULT_ROBOT}, or the robot of --params-file with its lidar)",
    )
    parser.add_argument("--gif", type=gif_file, metavar="FILE", help="animate the first trip")
    add_robot_options(parser)
    add_settings(parser, DriveSettings)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    inputs = [*files_of_map(arguments.map or DEMO_MAP), *robot_files(arguments)]
    return CommandFiles(inputs, {"--gif": arguments.gif})


def _run(arguments: argparse.Namespace) -> str | None:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    from astar_planner.viz.drive_animation import DriveAnimation

    name = arguments.robot or (
        arguments.params_file.stem if arguments.params_file else _DEFAULT_ROBOT
    )
    preset = PRESETS[arguments.robot or _DEFAULT_ROBOT]
    is_own_robot = arguments.params_file and not arguments.robot
    robot = RobotOptions(arguments, DriveSettings, None if is_own_robot else preset.settings)
    if is_own_robot:
        preset = preset._replace(body=Body.of(build_shape(robot.settings)))
    grid = load_map(arguments.map or DEMO_MAP)
    setup = robot.setup_on(grid, replans=True)
    driver = Driver(grid, preset.able_to(robot.settings), setup, robot.lidar)
    count = None if arguments.trips is None else _TRIPS.parse("--trips", arguments.trips)
    radius = driver.planner.costmap.robot.circumscribed_radius
    trips = _trips(arguments, count, lambda: TripMaker(grid, radius, robot.keep_out))

    outcomes: list[TripResult] = []
    for trip in tqdm(trips, total=count, unit="trip", leave=False, disable=None):
        animation = (
            DriveAnimation(driver.planner, trip.goal) if arguments.gif and not outcomes else None
        )
        outcomes.append(driver.drive(trip, animation.record if animation else None))
        if animation:
            with writing(arguments.gif):
                animation.save(arguments.gif)

    print(f"{printable(name)} with {setup.planner_name}: {_summary(outcomes)}")
    if arguments.gif:
        print(f"Animation: {arguments.gif}")
    failed = sum(bool(outcome.problem) for outcome in outcomes)
    return f"{failed:,} of {len(outcomes):,} trips failed" if failed else None


def _trips(
    arguments: argparse.Namespace, count: int | None, trip_maker: Callable[[], TripMaker]
) -> Iterable[Trip]:
    discs = [disc_from(numbers, "--obstacle") for numbers in arguments.obstacle or ()]
    if count:
        if arguments.start or arguments.goal or discs:
            raise ValueError("--trips draws its own start, goal and obstacles")
        seed = _SEED.parse("--seed", arguments.seed)
        maker = trip_maker()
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
