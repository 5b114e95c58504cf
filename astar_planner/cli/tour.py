"""`astar-planner tour`: the best order for many stops, and the path through them."""

import argparse
import itertools
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from astar_planner.cli.arguments import add_settings, printable
from astar_planner.cli.files import CommandFiles, picture_file, writing
from astar_planner.cli.no_path import report_no_path
from astar_planner.cli.robot_options import RobotOptions, add_robot_options, robot_files
from astar_planner.errors import PlanningError
from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.navigation.tours.cost_matrix import cost_between, cost_matrix
from astar_planner.navigation.tours.ordering import best_order
from astar_planner.planners.planner import Plan, Planner
from astar_planner.planners.waypoints import Waypoint, WaypointSearch
from astar_planner.robot import Robot
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands
    from astar_planner.navigation.tours.stops_file import Stop

_EXAMPLES = """\
examples:
  astar-planner tour map.yaml stops.csv --plot round.png
  astar-planner tour map.yaml stops.yaml --params-file my_robot.yaml --no-return --json

a file of stops has a header and a row for each, or else a line of YAML for each:
  name,x,y,yaw_deg        charger: [6, 1, 0]
  charger,6,1,0           aisle 3: {x: 14, y: 9}"""


class _LegError(PlanningError):
    """There is no path from one stop to another."""

    def __init__(self, start: "Stop", goal: "Stop", error: PlanningError) -> None:
        self.name = f"from {start.name!r} to {goal.name!r}"
        self.ends, self.error = (start.pose, goal.pose), error
        super().__init__(f"{self.name}: {error}")


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "tour",
        help="visit many stops in the best order",
        usage="%(prog)s MAP STOPS [options]",
        description="Plan the cheapest round from the first stop through all the others.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "map", type=user_path, metavar="MAP", help="map_server YAML or Moving AI .map"
    )
    parser.add_argument("stops", type=user_path, metavar="STOPS", help="YAML or CSV")
    parser.add_argument("--no-return", action="store_true", help="end at the last stop")
    parser.add_argument("--keep-order", action="store_true", help="take them as they are listed")
    parser.add_argument("--json", action="store_true", help="print the tour as one JSON object")
    parser.add_argument(
        "--plot", type=picture_file, metavar="FILE", help="draw it as PNG, JPEG, SVG or PDF"
    )
    add_robot_options(parser)
    add_settings(parser)
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    inputs = [*files_of_map(arguments.map), arguments.stops, *robot_files(arguments)]
    return CommandFiles(inputs, {"--plot": arguments.plot})


def _run(arguments: argparse.Namespace) -> None:
    from astar_planner.navigation.tours.stops_file import load_stops  # PyYAML is slow to import

    stops, is_closed = load_stops(arguments.stops), not arguments.no_return
    if len(stops) < 2:
        raise ValueError(f"{arguments.stops}: a tour needs two stops or more")
    robot = RobotOptions(arguments, Settings)
    setup = robot.setup_on(load_map(arguments.map), replans=False)
    title = printable(arguments.stops.stem)
    try:
        if not arguments.keep_order:
            stops = _in_order(setup.planner(), stops, is_closed, robot.settings.tolerance)
        planner = setup.planner()  # a new one, since docking remembers the last goal
        stops += stops[:1] if is_closed else []
        plan, indices = _plan(planner, stops, robot.settings)
    except _LegError as leg:
        report_no_path(arguments, setup.planner(), leg.ends, leg.error, f"{title}, {leg.name}")
        raise
    if arguments.plot:
        from astar_planner.viz.plan_picture import draw_plan  # Matplotlib is slow to import

        names = [printable(stop.name) for stop in stops[: len(stops) - is_closed]]
        with writing(arguments.plot):
            figure = draw_plan(
                planner, plan, stops[-1].pose, title, [*zip(indices, names, strict=False)]
            )
            figure.savefig(arguments.plot)
    visits = _visits(stops, plan, indices)
    if arguments.json:
        print(json.dumps({"stops": visits, "poses": plan.poses.tolist()} | plan.figures()))
        return
    for number, visit in enumerate(visits):
        print(f"{number:4}  {visit['distance']:8.1f} m  {printable(visit['name'])}")
    print(f"The tour is {plan.length:,.1f} m long, and takes about {plan.duration:,.0f} s.")
    if arguments.plot:
        print(f"Picture: {arguments.plot}")


def _in_order(
    planner: Planner, stops: list["Stop"], is_closed: bool, tolerance: float
) -> list["Stop"]:
    poses = [stop.pose for stop in stops]
    costs = _costs(planner, poses)
    if out_of_reach := np.flatnonzero(np.isinf(costs[0])).tolist():
        for index in out_of_reach:
            poses[index] = _end_of_leg(planner, stops[0], stops[index], tolerance)
        costs = _costs(planner, poses)
    for stop, cost in zip(stops, costs[:, 0], strict=True):
        if is_closed and np.isinf(cost):
            _end_of_leg(planner, stop, stops[0], tolerance)
    return [stops[index] for index in best_order(costs, is_closed)]


def _costs(planner: Planner, poses: Sequence[Pose]) -> Floats:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    costmap = planner.costmap
    if planner.lanes:
        pairs = [*itertools.product(poses, repeat=2)]
        progress = tqdm(pairs, unit="leg", leave=False, disable=None)
        costs = [cost_between(planner, a, b) if a != b else 0 for a, b in progress]
        return np.reshape(costs, (len(poses), -1))
    if planner.uses_heading:  # it goes where the robot could not turn on the spot
        costmap = costmap.seen_by(Robot(costmap.robot.radius), costmap.field.allow_unknown)
    traffic, motion = planner.traffic, planner.motion
    return cost_matrix(costmap, poses, planner.cost_weight, traffic=traffic, motion=motion)


def _end_of_leg(planner: Planner, start: "Stop", goal: "Stop", tolerance: float) -> Pose:
    """Or an error that names the two stops."""
    try:
        return Pose(*planner.plan(start.pose, goal.pose, tolerance).poses[-1].tolist())
    except PlanningError as error:
        raise _LegError(start, goal, error) from None


def _plan(planner: Planner, stops: Sequence["Stop"], settings: Settings) -> tuple[Plan, list[int]]:
    """With the index of each stop's pose. The robot stops at those that have a heading."""
    try:
        plan = _plan_through(planner, stops, settings)
    except PlanningError as error:
        leg = _failed_leg(planner, stops, settings)
        raise leg or _LegError(stops[0], stops[-1], error) from None
    return plan, [0, *plan.waypoints, len(plan.poses) - 1]


def _plan_through(planner: Planner, stops: Sequence["Stop"], settings: Settings) -> Plan:
    waypoints = [
        Waypoint(stop.pose, stop.has_yaw or settings.stop_at_waypoints, stop.has_yaw)
        for stop in stops[1:]
    ]
    termination = TerminationCondition(settings.timeout * len(stops), None)
    return WaypointSearch(planner, waypoints, settings.tolerance, termination).run(stops[0].pose)


def _failed_leg(planner: Planner, stops: Sequence["Stop"], settings: Settings) -> _LegError | None:
    start = stops[0]
    for goal in stops[1:]:
        try:
            end = _plan_through(planner, [start, goal], settings).poses[-1]
        except PlanningError as error:
            return _LegError(start, goal, error)
        start = goal._replace(pose=Pose(*end.tolist()))
    return None


def _visits(stops: Sequence["Stop"], plan: Plan, indices: list[int]) -> list[dict[str, Any]]:
    along = distances_along(plan.poses)
    return [
        {"name": stop.name, "pose": stop.pose, "index": index, "distance": float(along[index])}
        for stop, index in zip(stops, indices, strict=True)
    ]
