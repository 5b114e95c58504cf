"""From `Settings` to a working planner: the one recipe that the node and the shell share."""

import ast
import dataclasses

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import MapError
from astar_planner.graphs.loading import load_graph
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.lanes.lane_planner import LanePlanner, check_lanes
from astar_planner.planners.planner import Planner
from astar_planner.planners.registry import make_planner, settings_taken_by
from astar_planner.robot import Robot
from astar_planner.settings import Settings, ShapeSettings


def build_robot(settings: Settings, auto_padding: float) -> Robot:
    """The padded robot. `auto_padding`, in metres, is what the setting's "auto" stands for."""
    padding = auto_padding if settings.footprint_padding == "auto" else settings.footprint_padding
    return build_shape(settings, padding)


def build_shape(settings: ShapeSettings, padding: float = 0.0) -> Robot:
    """As in Nav2, a footprint wins over a radius unless it is empty or `[]`."""
    text = settings.footprint.strip() or "[]"
    try:
        corners = ast.literal_eval(" ".join(text.split()))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ValueError(f"footprint must look like '[[x, y], ...]', got {text[:80]!r}") from None
    if corners == []:
        return Robot(radius=settings.robot_radius, padding=padding)
    return Robot(footprint=corners, padding=padding)


def build_costmap(grid: GridMap, settings: Settings, auto_padding: float = 1.0) -> Costmap:
    """The costmap of `grid` for the padded robot. `auto_padding` is in cells."""
    return Costmap(
        grid,
        build_robot(settings, auto_padding * grid.resolution),
        inflation_radius=settings.inflation_radius,
        cost_scaling_factor=settings.cost_scaling_factor,
        allow_unknown=settings.allow_unknown,
        lethal_cost_threshold=settings.lethal_cost_threshold,
    )


def costmap_recipe(grid: GridMap, settings: Settings) -> tuple[object, ...]:
    """All but the map's cells that `build_costmap` uses. While it stays, so can the costmap."""
    return (
        repr(build_robot(settings, grid.resolution)),
        settings.inflation_radius,
        settings.cost_scaling_factor,
        settings.allow_unknown,
        settings.lethal_cost_threshold,
    )


def planner_name(robot: Robot, settings: Settings, replans: bool) -> str:
    """The chosen planner or, for "auto", the one that suits the robot and its use."""
    if settings.planner != "auto":
        return settings.planner
    if robot.footprint is not None:
        return "hybrid"
    return "dstar_lite" if replans else "astar"


def lanes_of(settings: Settings) -> RouteGraph | None:
    """Reads `route_graph`, or raises a MapError that names it."""
    if not settings.route_graph:
        return None
    try:
        graph = load_graph(settings.route_graph)
    except MapError as error:
        raise MapError(f"route_graph: {error}") from error
    check_lanes(graph)
    return graph


def build_planner(costmap: Costmap, settings: Settings, replans: bool) -> Planner:
    """That planner, with each setting that it takes, and kept to the lanes if there are any."""
    if graph := lanes_of(settings):
        last = dataclasses.replace(settings, route_graph="")
        exact = dataclasses.replace(last, goal_heading_mode="DEFAULT")
        return LanePlanner(graph, *(build_planner(costmap, each, False) for each in (exact, last)))
    name = planner_name(costmap.robot, settings, replans)
    options = {option: getattr(settings, option) for option in settings_taken_by(name)}
    return make_planner(name, costmap, **options)
