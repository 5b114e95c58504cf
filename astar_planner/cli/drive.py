"""`astar-planner drive`: planner, follower and a simulated robot, with no ROS."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from astar_planner.assembly import build_shape
from astar_planner.cli.arguments import add_pose, add_settings, add_via, number, printable, via_in
from astar_planner.cli.files import CommandFiles, gif_file, writing
from astar_planner.cli.robot_options import RobotOptions, add_robot_options, robot_files
from astar_planner.geometry import as_pose
from astar_planner.maps.files import user_path
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.settings import SEED, Rule, normalised
from astar_planner.sim.crowd import Crowd
from astar_planner.sim.crowd_file import load_crowd
from astar_planner.sim.demo_scene import DEMO_MAP, DEMO_TRIP
from astar_planner.sim.driving import Driver, TripResult
from astar_planner.sim.presets import PRESETS, Body
from astar_planner.sim.scene import disc_from, door_from
from astar_planner.sim.trips import LONGEST, SHORTEST, Trip, TripKind, TripMaker, crossing_of

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_DEFAULT_ROBOT = "turtlebot4"
_TRIPS = Rule("Drive this many random trips, with surprise obstacles", int, limits=(1, 1e6))
_WALKERS = Rule(
    "Add this many brisk walkers to each random trip; half never yield", int, limits=(0, 100)
)
_DOORS = Rule("Add this many doors to each random trip; they shut and open", int, limits=(0, 100))
_LONGEST = Rule(
    f"Longest route of a random trip (default: {LONGEST:g})",
    float,
    limits=(SHORTEST + 1, 1e4),
    unit="m",
)
_FIRST_TRIP = Rule("Begin with this one of the seed's trips (default: 1)", int, limits=(1, 1e9))
_NOISE = Rule("Standard deviation of the robot's error of position", float, limits=(0, 1), unit="m")
_GIF_TRIP = Rule("Animate this trip, counted from 1", int, limits=(1, 2e9))

_EXAMPLES = """\
examples:
  astar-planner drive --gif demo.gif
  astar-planner drive map.yaml --start 1 2 --goal 8 3 1.57 --obstacle 4 2.5 0.3 --robot burger
  astar-planner drive map.yaml --trips 20 --seed 1 --planner hybrid
  astar-planner drive --crowd crowds_zara01.txt --trips 50 --desired-linear-vel 1 --gif crowd.gif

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
    add_via(parser)
    parser.add_argument(
        "--obstacle",
        action="append",
        nargs=3,
        type=number,
        metavar=("X", "Y", "RADIUS"),
        help="a disc that the map lacks; may be repeated",
    )
    parser.add_argument(
        "--door",
        action="append",
        nargs=6,
        type=number,
        metavar=("X1", "Y1", "X2", "Y2", "SHUTS", "OPENS"),
        help="a door that the map lacks, shut from one second to another; may be repeated",
    )
    parser.add_argument(
        "--crowd",
        type=user_path,
        metavar="FILE",
        help="recorded people, as rows of frame, person, x and y; needs no MAP",
    )
    parser.add_argument("--walkers", default=0, metavar="N", help=_WALKERS.help)
    parser.add_argument("--doors", default=0, metavar="N", help=_DOORS.help)
    parser.add_argument("--localisation-noise", default=0.0, metavar="M", help=_NOISE.help)
    parser.add_argument("--trips", metavar="N", help=_TRIPS.help)
    parser.add_argument("--first-trip", default=1, metavar="N", help=_FIRST_TRIP.help)
    parser.add_argument("--longest-trip", default=LONGEST, metavar="M", help=_LONGEST.help)
    parser.add_argument("--seed", default=0, metavar="S", help=f"{SEED.help} (default: 0)")
    parser.add_argument(
        "--robot",
        type=normalised,
        choices=PRESETS,
        help=f"(default: {_DEFAULT_ROBOT}, or the robot of --params-file with its lidar)",
    )
    parser.add_argument(
        "--gif",
        type=gif_file,
        metavar="FILE",
        help="animate the first trip that fails, or else the first",
    )
    parser.add_argument("--gif-trip", metavar="N", help=_GIF_TRIP.help)
    add_robot_options(parser)
    add_settings(parser, DriveSettings)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    inputs = [*files_of_map(arguments.map or DEMO_MAP), *robot_files(arguments)]
    inputs += [arguments.crowd] if arguments.crowd else []
    return CommandFiles(inputs, {"--gif": arguments.gif})


def _run(arguments: argparse.Namespace) -> str | None:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    count = None if arguments.trips is None else _TRIPS.parse("--trips", arguments.trips)
    first = _FIRST_TRIP.parse("--first-trip", arguments.first_trip)
    if first > 1 and not count:
        raise ValueError("--first-trip needs --trips")
    numbers = range(first, first + (count or 1))
    shown = arguments.gif_trip and _GIF_TRIP.parse("--gif-trip", arguments.gif_trip)
    if shown and (shown not in numbers or not arguments.gif):
        raise ValueError("--gif-trip needs --gif, and must be one of the trips")
    name, driver, trip = prepare(arguments)

    is_drawn_now = arguments.gif and not count  # others are driven again, once it is known which
    outcomes = {
        number: _drive(driver, trip(number), arguments.gif if is_drawn_now else None)
        for number in tqdm(numbers, unit="trip", leave=False, disable=None)
    }
    failed = [number for number, outcome in outcomes.items() if outcome.problem]
    print(f"{name}: {_summary(outcomes)}")
    if arguments.gif and count:
        touched = [number for number, outcome in outcomes.items() if outcome.touches]
        shown = shown or [*failed, *touched, first][0]
        _drive(driver, trip(shown), arguments.gif)
    if arguments.gif:
        print(f"Animation{f' of trip {shown}' if count else ''}: {arguments.gif}")
    return f"{len(failed):,} of {len(outcomes):,} trips failed" if failed else None


def prepare(arguments: argparse.Namespace) -> tuple[str, Driver, Callable[[int], Trip]]:
    """The robot's and the planner's names, the driver, and each trip by its number from 1."""
    crowd = load_crowd(arguments.crowd) if arguments.crowd else None
    grid = crowd.floor() if crowd and not arguments.map else load_map(arguments.map or DEMO_MAP)
    name, driver, keep_out = _driver(arguments, grid)
    return name, driver, _trips(arguments, driver, crowd, keep_out)


def _driver(arguments: argparse.Namespace, grid: GridMap) -> tuple[str, Driver, GridMap | None]:
    """The robot's and the planner's names, the driver, and the keep-out mask."""
    name = arguments.robot or _DEFAULT_ROBOT
    preset, is_own_robot = PRESETS[name], arguments.params_file and not arguments.robot
    robot = RobotOptions(arguments, DriveSettings, None if is_own_robot else preset.settings)
    if is_own_robot:
        name = printable(arguments.params_file.stem)
        preset = preset._replace(body=Body.of(build_shape(robot.settings)))
    setup = robot.setup_on(grid, replans=True)
    noise = _NOISE.parse("--localisation-noise", arguments.localisation_noise)
    driver = Driver(grid, preset.able_to(robot.settings), setup, robot.lidar, noise)
    return f"{name} with {setup.planner_name}", driver, robot.keep_out


def _drive(driver: Driver, trip: Trip, gif: Path | None) -> TripResult:
    if not gif:
        return driver.drive(trip)
    from astar_planner.viz.drive_animation import DriveAnimation

    animation = DriveAnimation(driver.planner, trip.goal)
    outcome = driver.drive(trip, animation.record)
    with writing(gif):
        animation.save(gif)
    return outcome


def _trips(
    arguments: argparse.Namespace, driver: Driver, crowd: Crowd | None, keep_out: GridMap | None
) -> Callable[[int], Trip]:
    discs = [disc_from(numbers, "--obstacle") for numbers in arguments.obstacle or ()]
    doors = [door_from(numbers, "--door") for numbers in arguments.door or ()]
    seed, is_random = SEED.parse("--seed", arguments.seed), arguments.trips is not None
    walkers = _WALKERS.parse("--walkers", arguments.walkers)
    door_count = _DOORS.parse("--doors", arguments.doors)
    if (walkers or door_count) and (crowd or not is_random):
        raise ValueError(f"{'--walkers' if walkers else '--doors'} needs --trips, and no --crowd")
    if is_random and (arguments.start or arguments.goal or arguments.via or discs):
        raise ValueError("--trips draws its own start, goal and obstacles")
    if arguments.start and arguments.goal:
        ends = as_pose(arguments.start, "--start"), as_pose(arguments.goal, "--goal")
        time, via = crowd.first_time if crowd else 0.0, via_in(arguments)
        return lambda _: Trip(*ends, discs, doors, crowd, time, via)
    if (
        arguments.start
        or arguments.goal
        or arguments.via
        or (arguments.map and not (is_random or crowd))
    ):
        raise ValueError("give both --start and --goal, or --trips")
    if crowd:
        return lambda n: crossing_of(crowd, seed, n - 1)._replace(discs=discs, doors=doors)
    if not is_random:
        return lambda _: DEMO_TRIP._replace(discs=DEMO_TRIP.discs + discs, doors=doors)
    planner = driver.planner
    radius, speed = planner.costmap.robot.circumscribed_radius, planner.motion.desired_linear_vel
    maker = TripMaker(driver.scene.grid, radius, keep_out, planner)
    longest = _LONGEST.parse("--longest-trip", arguments.longest_trip)
    kind = TripKind(walkers, door_count, speed, longest)

    def random_trip(number: int) -> Trip:
        trip = maker.make(seed, number - 1, kind)
        return trip._replace(doors=[*trip.doors, *doors])

    return random_trip


def _summary(outcomes: dict[int, TripResult]) -> str:
    problems, collisions, seconds, metres, routes, _, shortfalls, touches = zip(
        *outcomes.values(), strict=True
    )
    short = sum(map(bool, shortfalls))
    note = f" ({short:,} short of the goal)" if short else ""
    lines = [
        f"{problems.count(''):,} of {len(outcomes):,} arrived{note}, {sum(collisions):,} collided.",
        f"It drove {sum(metres):,.1f} m in {sum(seconds):,.0f} simulated seconds, "
        f"on {sum(routes):,} routes.",
    ]
    if touched := sum(map(bool, touches)):
        lines.append(f"On {touched:,} of them, it was touched by someone who did not yield.")
    for index, outcome in outcomes.items():
        if outcome.problem or outcome.shortfall:
            lines.append(f"Trip {index} {outcome.problem or f'ended {outcome.shortfall}'}")
    return "\n".join(lines)
