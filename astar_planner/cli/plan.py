"""`astar-planner plan`: one path on one map."""

import argparse
import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

from astar_planner.assembly import build_costmap, build_planner
from astar_planner.cli.arguments import Parser, add_pose, add_settings, printable, settings_from
from astar_planner.cli.files import CommandFiles, picture_file, planning_inputs, writing
from astar_planner.geometry import Pose, as_pose, describe
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import load_map
from astar_planner.planners.planner import Plan
from astar_planner.settings import Settings

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_EXAMPLES = """\
examples:
  astar-planner plan map.yaml --start 1 2 --goal 8 -3.5 1.57 --plot path.png
  astar-planner plan map.yaml --start 1 2 --goal 8 3 --robot-radius 0.1 --tolerance 0.5 --json
  astar-planner plan map.yaml --start 1 2 --goal 8 3 \\
      --footprint '[[.3,.2],[-.3,.2],[-.3,-.2],[.3,-.2]]'

a car that may reverse:
  astar-planner plan map.yaml --start 1 2 --goal 8 3 1.57 --planner hybrid \\
      --turning-radius 0.8 --no-turn-in-place --allow-reverse

the plain shortest path of a point, as in grid benchmarks:
  astar-planner plan arena.map --start 1.5 37.5 --goal 40.5 3.5 \\
      --robot-radius 0 --footprint-padding 0 --cost-weight 0 --no-smooth"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "plan",
        help="plan a path on a map",
        usage="%(prog)s MAP --start X Y [YAW] --goal X Y [YAW] [options]",
        description="Plan a path. Poses are in the map's frame, in metres and radians.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "map", type=user_path, metavar="MAP", help="map_server YAML or Moving AI .map"
    )
    for end in ("start", "goal"):
        add_pose(parser, f"--{end}", f"{end} pose; the yaw is 0 if left out")
    add_planning_options(parser, default_plot=None)


def add_planning_options(parser: Parser, default_plot: str | None) -> None:
    """Adds what `plan` and `demo` share. The parser must also supply `map`, `start` and `goal`."""
    parser.add_argument("--json", action="store_true", help="print the plan as one JSON object")
    parser.add_argument(
        "--plot",
        type=picture_file,
        default=default_plot,
        metavar="FILE",
        help="draw the plan as PNG, JPEG, SVG or PDF"
        + (f" (default: {default_plot})" if default_plot else ""),
    )
    add_settings(parser)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    return CommandFiles(planning_inputs(arguments.map, arguments), {"--plot": arguments.plot})


def _run(arguments: argparse.Namespace) -> None:
    settings = settings_from(arguments, Settings)
    start, goal = as_pose(arguments.start, "--start"), as_pose(arguments.goal, "--goal")
    grid = load_map(arguments.map)
    picture: Path | None = arguments.plot

    planner = build_planner(build_costmap(grid, settings), settings, replans=False)
    plan = planner.plan(start, goal, tolerance=settings.tolerance, timeout=settings.timeout)

    if picture:
        from astar_planner.viz.plan_picture import draw_plan  # Matplotlib is slow to import

        with writing(picture):
            draw_plan(planner, plan, goal, name=printable(arguments.map.stem)).savefig(picture)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(plan) | {"poses": plan.poses.tolist()}))
    else:
        print(_summary(plan, goal) + (f"\nPicture: {picture}" if picture else ""))


def _summary(plan: Plan, goal: Pose) -> str:
    lines = [
        f"Found a {plan.length:.2f} m path in {plan.seconds * 1e3:.1f} ms: "
        f"{len(plan.poses):,} poses, cost {plan.cost:.2f}, {plan.expanded:,} expansions."
    ]
    if plan.cusps:
        lines.append(f"Changes between forwards and backwards: {len(plan.cusps)}.")
    if plan.escaped_start:
        lines.append("The start is too near an obstacle, so the path first moves clear of it.")
    if not plan.reached_goal:
        end = Pose(*plan.poses[-1].tolist())
        short = math.dist(end[:2], goal[:2])
        lines.append(
            f"The goal is out of reach. The path ends {short:.2f} m off, at {describe(end)}."
        )
    return "\n".join(lines)
