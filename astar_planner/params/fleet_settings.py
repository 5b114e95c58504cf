"""`fleet_node`'s parameters, and how it reads them."""

import re
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from astar_planner.assembly import build_shape
from astar_planner.fleet import FleetRobot, FleetSettings
from astar_planner.fleet.manager import MAX_ROBOTS
from astar_planner.geometry import Pose, as_pose
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.settings import MotionSettings, Settings, ShapeSettings, setting
from astar_planner.settings.rules import parse_list
from astar_planner.site_files import Site, load_site

_NAMESPACE = re.compile(r"/?[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)
NAV2_DEVIATION = 0.3  # metres; Nav2's controllers stop within 0.25 of a path's end
_SITE_SETTINGS = ("route_graph", "route_graph_origin", "closed_edges", "one_way_zones")


def _rule(name: str, **changes: object) -> dict[str, Any]:
    """The planner's rule of that name, as `setting` takes it."""
    return asdict(Settings.rules()[name]) | changes


@dataclass(frozen=True)
class FleetNodeSettings(FleetSettings):
    """All of `fleet_node`'s parameters but those of its robots."""

    robots: tuple[str, ...] = setting((), "The robots' namespaces")
    path_output: str = setting(
        "plan",
        "How a robot gets its path: the topic for follower_node, or Nav2's action, with which "
        f"max_deviation defaults to {NAV2_DEVIATION} m",
        words=("plan", "follow_path"),
    )
    controller_id: str = setting("", "For follow_path, if Nav2 has several controllers")
    goal_checker_id: str = setting("", "For follow_path, if Nav2 has several goal checkers")
    route_graph: str = setting("", **_rule("route_graph"))
    route_graph_origin: str = setting(
        "",
        **_rule("route_graph_origin", help="Pose of the graph's frame, as '[x, y, yaw]'"),
    )
    closed_edges: str = setting("", **_rule("closed_edges"))
    one_way_zones: str = setting("", **_rule("one_way_zones"))
    keep_to: str = setting(Settings.keep_to, **_rule("keep_to"))
    max_corridor_width: float = setting(Settings.max_corridor_width, **_rule("max_corridor_width"))


@dataclass(frozen=True)
class FleetRobotSettings(ShapeSettings):
    """The parameters `NAME.*` of each name in `robots`. Without `NAME.`, they are for all."""

    robot_base_frame: str = setting("base_link", "TF frame of the robot")
    desired_linear_vel: float = setting(
        MotionSettings.desired_linear_vel, **_rule("desired_linear_vel")
    )
    max_angular_vel: float = setting(MotionSettings.max_angular_vel, **_rule("max_angular_vel"))
    first_goal: str = setting(
        "", "Where it goes when the node starts, as '[x, y, yaw]'", holds_numbers=True
    )


class RobotEntry(NamedTuple):
    """One of `robots`."""

    namespace: str
    robot: FleetRobot
    base_frame: str
    first_goal: Pose | None


class FleetSetup(NamedTuple):
    """What the parameters say. The robots are by name."""

    settings: FleetNodeSettings
    robots: dict[str, RobotEntry]

    def load_site(self) -> Site:
        """Reads the lanes and zones. Raises a ValueError that names the parameter at fault."""
        return load_site(
            Settings(**{name: getattr(self.settings, name) for name in _SITE_SETTINGS})
        )


def read_fleet_node(read: ParameterReader) -> FleetSetup:
    """Raises a ValueError that names the parameter at fault."""
    uses_nav2 = read.fields(FleetNodeSettings, "path_output")["path_output"] == "follow_path"
    deviation = NAV2_DEVIATION if uses_nav2 else FleetSettings.max_deviation
    settings = read.group(FleetNodeSettings, max_deviation=deviation)
    if not 0 < len(settings.robots) <= MAX_ROBOTS:
        raise ValueError(f"robots must list from 1 to {MAX_ROBOTS:,} namespaces, as in [ada, bob]")
    shared, robots = read.group(FleetRobotSettings), {}
    for namespace in settings.robots:
        name = namespace.removeprefix("/")
        if not _NAMESPACE.fullmatch(namespace) or "__" in namespace:
            raise ValueError(f"robots: {namespace!r:.80} is not a ROS namespace")
        if name in robots:
            raise ValueError(f"robots has {name} twice")
        robots[name] = _read_robot(read.under(name.replace("/", ".")), namespace, shared)
    return FleetSetup(settings, robots)


def _read_robot(read: ParameterReader, namespace: str, shared: FleetRobotSettings) -> RobotEntry:
    defaults = asdict(shared)
    if read.is_given("robot_radius"):  # or the shared footprint would replace it
        defaults["footprint"] = ""
    own, goal = read.group(FleetRobotSettings, **defaults), None
    try:
        robot = FleetRobot(build_shape(own), own.desired_linear_vel, own.max_angular_vel)
        if own.first_goal:
            numbers = parse_list(own.first_goal, "first_goal must be '[x, y, yaw]'")
            goal = as_pose(numbers, "first_goal")
    except ValueError as error:
        raise ValueError(f"{read.prefix}{error}") from None
    return RobotEntry(namespace, robot, own.robot_base_frame, goal)
