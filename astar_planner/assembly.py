"""Builds the robot, the costmap and the planner from `Settings`, for the nodes and the shell."""

import dataclasses
from typing import Any

from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.docking import DockingPlanner
from astar_planner.planners.kinematic.lattice.primitives import Lattice
from astar_planner.planners.lanes.lane_planner import LanePlanner
from astar_planner.planners.planner import Planner
from astar_planner.planners.registry import PLANNERS, make_planner
from astar_planner.planners.traffic.rules import TrafficRules
from astar_planner.robot import Robot
from astar_planner.settings import (
    CostmapSettings,
    DockingSettings,
    LaneSettings,
    MotionSettings,
    RobotSettings,
    SettingGroup,
    Settings,
    ShapeSettings,
    TrafficSettings,
)
from astar_planner.settings.rules import parse_list
from astar_planner.site_files import Site, load_site

# In cells. A disc's is the most with which it passes every gap that a check between cell centres
# passes with a whole cell: a square's corner is 0.71 of a cell nearer than its centre.
_DISC_PADDING, _POLYGON_PADDING = 0.29, 1.0


def build_robot(settings: RobotSettings, cell_size: float) -> Robot:
    """The padded robot, for a map whose cells are that many metres wide."""
    padding = settings.footprint_padding
    if padding == "auto":
        is_round = build_shape(settings).footprint is None
        padding = cell_size * (_DISC_PADDING if is_round else _POLYGON_PADDING)
    return build_shape(settings, padding)


def build_shape(settings: ShapeSettings, padding: float = 0.0) -> Robot:
    """The robot. As in Nav2, a footprint replaces the radius unless it is empty or `[]`."""
    text = settings.footprint.strip() or "[]"
    corners = parse_list(text, "footprint must look like '[[x, y], ...]'")
    if corners == []:
        return Robot(radius=settings.robot_radius, padding=padding)
    return Robot(footprint=corners, padding=padding)


def shape_settings(robot: Robot) -> dict[str, Any]:
    """The inverse of `build_shape`. They include the padding only if the robot has any."""
    corners = "" if robot.footprint is None else str(robot.footprint.tolist())
    shape = {"robot_radius": robot.radius - robot.padding, "footprint": corners}
    return shape | ({"footprint_padding": robot.padding} if robot.padding else {})


def build_costmap(grid: GridMap, settings: Settings, pads_auto: bool = True) -> Costmap:
    """The costmap of `grid` for the padded robot. Without `pads_auto`, "auto" is no padding."""
    robot = build_robot(settings, grid.resolution if pads_auto else 0.0)
    return Costmap(grid, robot, **settings.values_of(CostmapSettings))


def costmap_key(
    grid: GridMap, settings: Settings, *more_groups: type[SettingGroup]
) -> tuple[object, ...]:
    """A value that changes whenever the costmap must be rebuilt, not just given a new map.

    `more_groups` are any further settings that the caller builds its costmap from.
    """
    cell_size = grid.resolution if settings.footprint_padding == "auto" else None
    return cell_size, settings.values_of(RobotSettings, CostmapSettings, *more_groups)


def planner_name(robot: Robot, settings: Settings, replans: bool) -> str:
    """The chosen planner or, for "auto", the one that suits the robot and its use."""
    if settings.planner != "auto":
        return settings.planner
    if settings.lattice_filepath or settings.allow_sideways:
        return "lattice"
    is_car = not settings.turn_in_place and settings.turning_radius > 0
    if robot.footprint is not None or is_car:
        return "hybrid"
    return "dstar_lite" if replans else "astar"


def build_planner(
    costmap: Costmap, settings: Settings, replans: bool, site: Site | None = None
) -> Planner:
    """The chosen planner, with the lanes, traffic rules and docking that the settings ask for.

    Args:
        costmap: What it plans on.
        settings: Which planner, and its settings.
        replans: Whether it will plan again as the robot moves; see `planner_name`.
        site: The result of `load_site`, if the caller has it, so the files are not read again.
    """
    lanes, speed_zones, one_way_zones, lattice = site or load_site(settings)
    exact = dataclasses.replace(settings, goal_heading_mode="DEFAULT")
    last = exact if settings.approach_distance else settings
    planner = _chosen_planner(costmap, last, replans and not lanes, lattice)
    if lanes:
        inner = _chosen_planner(costmap, exact, False, lattice)
        planner = LanePlanner(lanes, inner, planner, settings.lane_corridor_width)
    if settings.approach_distance:
        planner = DockingPlanner(planner, settings.approach_distance, settings.approach_backwards)
    sides = settings.keep_to, settings.max_corridor_width
    planner.traffic = TrafficRules(speed_zones, one_way_zones, *sides)
    planner.motion = MotionSettings(**settings.values_of(MotionSettings))
    return planner


def planner_key(robot: Robot, settings: Settings, replans: bool) -> tuple[object, ...]:
    """A value that changes whenever `build_planner` would build another planner on a costmap."""
    name = planner_name(robot, settings, replans and not settings.route_graph)
    groups = LaneSettings, TrafficSettings, DockingSettings, MotionSettings
    return name, _options_of(name, settings), settings.values_of(*groups)


def _chosen_planner(
    costmap: Costmap, settings: Settings, replans: bool, lattice: Lattice | None
) -> Planner:
    name = planner_name(costmap.robot, settings, replans)
    options = _options_of(name, settings)
    if lattice and "lattice_filepath" in options:
        options["lattice_filepath"] = lattice
    return make_planner(name, costmap, **options)


def _options_of(name: str, settings: Settings) -> dict[str, Any]:
    return {option: getattr(settings, option) for option in PLANNERS[name].settings}
