"""`astar-planner fleet`: many simulated robots on one floor, with no ROS."""

import argparse
import itertools
from typing import TYPE_CHECKING

from astar_planner.cli.files import CommandFiles, gif_file, writing
from astar_planner.fleet.manager import MAX_ROBOTS
from astar_planner.graphs.loading import load_graph
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.settings import SEED, MotionSettings, Rule, normalised
from astar_planner.sim.demo_scene import DEMO_MAP
from astar_planner.sim.fleet_robots import fleet_robot
from astar_planner.sim.fleet_run import FleetResult, FleetRun, RunOptions
from astar_planner.sim.presets import PRESETS

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_NUMBERS = {
    "robots": (6, Rule("How many robots", int, limits=(1, MAX_ROBOTS))),
    "trips": (30, Rule("How many random trips they do in all", int, limits=(1, 1e6))),
    "seed": (0, SEED),
}
_SPEED = MotionSettings.rules()["desired_linear_vel"]
_EXAMPLES = """\
examples:
  astar-planner fleet --gif fleet.gif
  astar-planner fleet map.yaml --robots 30 --robot amr --trips 1000 --seed 1 --breakdown
  astar-planner fleet map.yaml --robots 8 --robot amr turtlebot4 --route-graph lanes.geojson

exit status: 0 all trips were done, 1 a contact or a robot that is stuck, 2 bad input"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "fleet",
        help="simulate many robots on one floor",
        usage="%(prog)s [MAP] [--robots N] [--trips K] [options]",
        description="Simulate a fleet that does random trips, and whose robots pause at random.\n"
        "With no map, it runs in the built-in warehouse.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "map", type=user_path, nargs="?", metavar="MAP", help="map_server YAML or Moving AI .map"
    )
    for name, (default, rule) in _NUMBERS.items():
        parser.add_argument(
            f"--{name}", default=default, metavar="N", help=f"{rule.help} (default: {default})"
        )
    parser.add_argument(
        "--robot",
        type=normalised,
        choices=PRESETS,
        nargs="+",
        default=["turtlebot4"],
        help="their kind, or several that take turns (default: turtlebot4)",
    )
    parser.add_argument("--speed", metavar="M/S", help="the top speed of all of them")
    parser.add_argument("--route-graph", type=user_path, metavar="FILE", help="lanes to keep to")
    for option, text in {
        "--breakdown": "one robot stops for good, and falls silent, after a quarter of the trips",
        "--no-delays": "no robot pauses",
        "--follower": "drive each with our follower, which is slower to simulate",
    }.items():
        parser.add_argument(option, action="store_true", help=text)
    parser.add_argument("--gif", type=gif_file, metavar="FILE", help="animate the first minutes")
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    lanes = [arguments.route_graph] if arguments.route_graph else []
    return CommandFiles(
        [*files_of_map(arguments.map or DEMO_MAP), *lanes], {"--gif": arguments.gif}
    )


def _run(arguments: argparse.Namespace) -> str | None:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    count, trips, seed = (
        rule.parse(f"--{name}", getattr(arguments, name)) for name, (_, rule) in _NUMBERS.items()
    )
    if arguments.breakdown and count < 2:
        raise ValueError("--breakdown needs two robots or more")
    speed = None if arguments.speed is None else _SPEED.parse("--speed", arguments.speed)
    presets = [PRESETS[name] for name in itertools.islice(itertools.cycle(arguments.robot), count)]
    options = RunOptions(
        seed, speed, not arguments.no_delays, arguments.breakdown, arguments.follower
    )
    lanes = load_graph(arguments.route_graph) if arguments.route_graph else None
    run = FleetRun(load_map(arguments.map or DEMO_MAP), presets, options, lanes)
    animation = None
    if arguments.gif:
        from astar_planner.viz.fleet_animation import FleetAnimation

        animation = FleetAnimation(run, fleet_robot(presets[0], speed).speed)
    with tqdm(total=trips, unit="trip", leave=False, disable=None) as progress:

        def on_step(run: FleetRun) -> None:
            progress.update(run.result.trips - progress.n)
            if animation:
                animation.record(run)

        result = run.run(trips, on_step)
    print(_summary(count, result))
    if animation:
        with writing(arguments.gif):
            animation.save(arguments.gif)
        print(f"Animation: {arguments.gif}")
    return result.problem or None


def _summary(count: int, result: FleetResult) -> str:
    lines = [
        f"{count:,} robot{'s' * (count != 1)} did {result.trips:,} trip{'s' * (result.trips != 1)} "
        f"in {result.seconds:,.0f} simulated seconds, "
        f"which is {3600 * result.trips / result.seconds:,.0f} an hour.",
        f"Leading them took {100 * result.planning_seconds / result.seconds:.1f}% of a core.",
    ]
    if result.cut_off:
        lines.append(f"Goals that the robot which broke down cut off: {result.cut_off:,}.")
    if not result.problem:
        lines.append("None touched another or a wall, and none was stuck.")
    return "\n".join(lines)
