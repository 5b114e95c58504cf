"""`astar-planner plan`: one path on one map, or the answer to a saved request."""

import argparse
import json
import math
from typing import TYPE_CHECKING

from astar_planner.assembly import build_shape
from astar_planner.cli.arguments import (
    Parser,
    add_pose,
    add_settings,
    add_via,
    changes_in,
    printable,
    refuse_unused_by,
    via_in,
)
from astar_planner.cli.files import CommandFiles, picture_file, writing
from astar_planner.cli.no_path import report_no_path
from astar_planner.cli.robot_options import RobotOptions, add_robot_options, robot_files
from astar_planner.errors import MapError, PlanningError
from astar_planner.geometry import Pose, as_pose, describe
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.navigation.request import PlanningRequest
from astar_planner.navigation.request_file import is_request, load_request
from astar_planner.planners.planner import Plan
from astar_planner.settings import Settings

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_EXAMPLES = """\
examples:
  astar-planner plan map.yaml --start 1 2 --goal 8 -3.5 1.57 --plot path.png
  astar-planner plan map.yaml --start 1 2 --via 4 6 --goal 8 3 --keep-to right
  astar-planner plan map.yaml --start 1 2 --goal 8 3 --robot-radius 0.1 --tolerance 0.5 --json
  astar-planner plan map.yaml --start 1 2 --goal 8 3 \\
      --footprint '[[.3,.2],[-.3,.2],[-.3,-.2],[.3,-.2]]'

a robot's own set-up, and a request that a node has saved:
  astar-planner plan map.yaml --start 1 2 --goal 8 3 --params-file nav2_params.yaml
  astar-planner plan request_20270105_101500_000000.zip --plot why.png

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
        usage="%(prog)s MAP --start X Y [YAW] --goal X Y [YAW] [options]\n"
        "       %(prog)s REQUEST.zip [options]",
        description="Plan a path. Poses are in the map's frame, in metres and radians.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "map",
        type=user_path,
        metavar="MAP",
        help="map_server YAML, Moving AI .map, or a saved request",
    )
    for end in ("start", "goal"):
        add_pose(parser, f"--{end}", f"{end} pose; the yaw is 0 if left out", required=False)
    add_via(parser)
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
    add_robot_options(parser)
    add_settings(parser)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    own = [arguments.map] if is_request(arguments.map) else files_of_map(arguments.map)
    return CommandFiles([*own, *robot_files(arguments)], {"--plot": arguments.plot})


def _run(arguments: argparse.Namespace) -> None:
    request = _saved_request(arguments) if is_request(arguments.map) else _new_request(arguments)
    name = printable(arguments.map.stem)
    try:
        plan = request.answer()
    except PlanningError as error:
        leg = _failed_leg(request) if arguments.plot else (request.start, request.goals[-1])
        report_no_path(arguments, request.setup.planner(), leg, error, name)
        raise
    except MapError as error:  # lanes are checked against the map in the first plan
        raise MapError(f"{arguments.map}: {error}") from None
    _report(arguments, request, plan, name)


def _new_request(arguments: argparse.Namespace) -> PlanningRequest:
    if missing := [f"--{end}" for end in ("start", "goal") if not getattr(arguments, end)]:
        raise ValueError(f"the following arguments are required: {', '.join(missing)}")
    start, goal = as_pose(arguments.start, "--start"), as_pose(arguments.goal, "--goal")
    setup = RobotOptions(arguments, Settings).setup_on(load_map(arguments.map), replans=False)
    return PlanningRequest(setup, start, (*via_in(arguments), goal))


def _saved_request(arguments: argparse.Namespace) -> PlanningRequest:
    """Options apply over what was saved, to try what would have helped."""
    if arguments.params_file or arguments.planner_id or arguments.keep_out:
        raise ValueError("a saved request has its own settings and zones; change them by options")
    changes = changes_in(arguments, Settings)
    build_shape(Settings(**changes))  # so that a bad option is not blamed on the file
    request = load_request(arguments.map, changes)
    refuse_unused_by(request.setup.settings, changes)
    goals = (as_pose(arguments.goal, "--goal"),) if arguments.goal else request.goals
    return request._replace(
        start=as_pose(arguments.start, "--start") if arguments.start else request.start,
        goals=(*via_in(arguments), *goals),
    )


def _report(arguments: argparse.Namespace, request: PlanningRequest, plan: Plan, name: str) -> None:
    goal = request.goals[-1]
    if picture := arguments.plot:
        from astar_planner.viz.plan_picture import draw_plan  # Matplotlib is slow to import

        waypoints = [(index, "") for index in plan.waypoints]
        with writing(picture):
            draw_plan(request.setup.planner(), plan, goal, name, waypoints).savefig(picture)
    if arguments.json:
        print(json.dumps({"poses": plan.poses.tolist()} | plan.figures()))
    else:
        print(_summary(plan, goal) + (f"\nPicture: {picture}" if picture else ""))


def _failed_leg(request: PlanningRequest) -> tuple[Pose, Pose]:
    start = request.start
    for goal in request.goals[:-1]:
        try:
            start = Pose(*request._replace(start=start, goals=(goal,)).answer().poses[-1].tolist())
        except PlanningError:
            return start, goal
    return start, request.goals[-1]


def _summary(plan: Plan, goal: Pose) -> str:
    lines = [
        f"Found a {plan.length:.2f} m path in {plan.seconds * 1e3:.1f} ms: "
        f"{len(plan.poses):,} poses, cost {plan.cost:.2f}, {plan.expanded:,} expansions."
    ]
    if clearance := plan.clearance:
        place = describe(Pose(round(clearance.x, 2), round(clearance.y, 2)))
        lines.append(f"Its least clearance is {clearance.distance:.2f} m, at {place}.")
    lines.append(f"Driving it takes about {plan.duration:,.0f} s.")
    if plan.cusps:
        lines.append(f"Changes between forwards and backwards: {len(plan.cusps)}.")
    if plan.escaped_start:
        lines.append("The start is too near an obstacle, so the path first moves clear of it.")
    end = Pose(*plan.poses[-1].tolist())
    if short := math.dist(end[:2], goal[:2]):
        lines.append(
            f"The goal is out of reach. The path ends {short:.2f} m off, at {describe(end)}."
        )
    elif not plan.reached_goal:
        lines.append("A waypoint is out of reach, so the path passes it within the tolerance.")
    return "\n".join(lines)
