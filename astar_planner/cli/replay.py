"""`astar-planner replay`: plans through a robot's recording, a ROS 2 bag or a laser log."""

import argparse
from typing import TYPE_CHECKING

from astar_planner.cli import replay_bag, replay_log
from astar_planner.cli.arguments import add_pose, add_settings, option_for
from astar_planner.cli.files import CommandFiles, gif_file
from astar_planner.cli.robot_options import robot_files
from astar_planner.maps.files import reading, user_path
from astar_planner.settings import Rule
from astar_planner.sim.bag_storage import is_bag

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_RESOLUTION = Rule("Side of a cell, where there is no map", float, limits=(0.001, 10), unit="m")

_EXAMPLES = """\
examples:
  astar-planner replay rosbag2_2027_01_05 --params-file nav2_params.yaml --plot why.png
  astar-planner replay intel.log.gz --goal 4 -21 --range-max 8 --gif replay.gif"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "replay",
        help="plan through a ROS 2 bag or a laser log",
        usage="%(prog)s BAG|LOG [--goal X Y [YAW]] [options]",
        description="With a bag, plan to its goals as the robot's planner would, and say when and\n"
        "why there was no path. With a laser log, build a map scan by scan, and compare\n"
        "D* Lite's repairs with a fresh A*.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "log",
        type=user_path,
        metavar="BAG|LOG",
        help="a bag's folder, .mcap or .db3; or a CARMEN log, gzipped if named *.gz",
    )
    add_pose(parser, "--goal", "goal (default: a bag's own, or the furthest pose reached)", False)
    shown = f"{_RESOLUTION.help} (default: 0.05 m)"
    parser.add_argument("--resolution", default=0.05, metavar="M", help=shown)
    parser.add_argument("--gif", type=gif_file, metavar="FILE", help="animate the replay")
    replay_log.add_options(parser)
    replay_bag.add_options(parser)
    add_settings(parser)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    log = arguments.log
    own = [log, *log.iterdir()] if log.is_dir() else [log]
    outputs = {"--gif": arguments.gif, "--plot": arguments.plot}
    return CommandFiles([*own, *robot_files(arguments)], outputs)


def _run(arguments: argparse.Namespace) -> str | None:
    with reading(arguments.log) as log:
        log.stat()  # or a mistyped folder would be taken for a log
    has_bag = is_bag(log)
    for name in replay_log.OPTIONS if has_bag else replay_bag.OPTIONS:
        if getattr(arguments, name) is not None:
            raise ValueError(f"{option_for(name)} is for {'a laser log' if has_bag else 'a bag'}")
    run = replay_bag.run if has_bag else replay_log.run
    return run(arguments, _RESOLUTION.parse("--resolution", arguments.resolution))
