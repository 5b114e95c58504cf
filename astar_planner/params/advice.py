"""Finds settings that are allowed, but will hurt."""

from collections.abc import Iterator, Mapping

from astar_planner.assembly import build_shape, planner_name
from astar_planner.params.fleet_settings import NAV2_DEVIATION, FleetSetup
from astar_planner.params.node_settings import Sources
from astar_planner.params.robot_setup import Nav2Setup, NodeSetup
from astar_planner.planners.registry import PLANNERS
from astar_planner.robot import Robot
from astar_planner.settings import Settings, ShapeSettings


def warnings_for(setup: NodeSetup | Nav2Setup) -> list[str]:
    """A sentence for each, which says what to change."""
    if isinstance(setup, NodeSetup):
        robot = build_shape(setup.settings)
        return [
            *_costmap(setup.settings),
            *_planner(setup.settings, robot, ""),
            *_sensors(setup.sources),
            *_follower(setup, robot),
        ]
    section = setup.costmap
    robot = build_shape(section.settings)
    return [
        *_nav2_robot(setup, robot),
        *_costmap(section.settings),
        *(
            warning
            for name, choice in setup.planners.items()
            for warning in _planner(choice.settings, robot, f"{name}: ")
        ),
        *_sensors(section.sources),
    ]


def fleet_warnings(setup: FleetSetup) -> Iterator[str]:
    """Likewise."""
    settings = setup.settings
    if settings.path_output == "follow_path" and settings.max_deviation < NAV2_DEVIATION:
        yield (
            f"max_deviation is {settings.max_deviation:g} m, and Nav2's stock goal checker stops "
            f"a robot 0.25 m short, where it counts as stalled. Raise it to {NAV2_DEVIATION:g} m."
        )


def _costmap(settings: Settings) -> Iterator[str]:
    robot, inflation = build_shape(settings), settings.inflation_radius
    if not robot.radius:
        yield (
            "The robot is a point, so paths touch walls. Set robot_radius or footprint."
            if robot.footprint is None
            else "The footprint does not enclose the point (0, 0), which follows the path."
        )
    if inflation != "auto" and inflation <= robot.circumscribed_radius:
        yield (
            f"inflation_radius is {inflation:g} m, and the body reaches "
            f"{robot.circumscribed_radius:.3g} m from its centre, so paths pass as near to "
            f"walls as it fits. Raise it to about {robot.circumscribed_radius + 0.3:.2f} m."
        )
    elif not settings.cost_scaling_factor:
        yield "cost_scaling_factor is 0, so being near a wall costs no more than being 30 cm off."


def _planner(settings: Settings, robot: Robot, prefix: str) -> Iterator[str]:
    name = planner_name(robot, settings, replans=True)
    kind = PLANNERS[name].planner_class
    if not (settings.cost_weight and kind.uses_costs):
        cause = "the weight of cell costs is 0" if kind.uses_costs else f"{name} ignores costs"
        yield f"{prefix}Paths will hug walls, as {cause}."
    if not kind.uses_heading and not settings.turn_in_place:
        yield f"{prefix}{name} ignores turn_in_place: false, so a car cannot drive its paths."
    if not kind.uses_heading and robot.footprint is not None:
        yield (
            f"{prefix}{name} ignores heading, so the robot needs doors of "
            f"{2 * robot.circumscribed_radius:.2f} m. With planner: hybrid, {robot.width:.2f} m do."
        )


def _sensors(sources: Sources) -> Iterator[str]:
    clearing_layers = {source.layer for source in sources.values() if source.clearing}
    for name, source in sources.items():
        if source.marking and source.layer not in clearing_layers:
            yield f"{name} marks obstacles, and no sensor clears them. Set clearing: true."
        elif (
            source.marking
            and source.clearing
            and source.raytrace_max_range != "auto"
            and source.ray_range < source.marking_range
        ):
            yield (
                f"{name} marks obstacles out to {source.marking_range:g} m, but clears "
                f"them only to {source.raytrace_max_range:g} m. Raise raytrace_max_range."
            )


def _follower(setup: NodeSetup, robot: Robot) -> Iterator[str]:
    follower, padding = setup.follower, setup.settings.footprint_padding
    if build_shape(follower) != robot:
        yield "follower_node has another shape than planner_node. Give it to the planner alone."
    if padding != "auto" and follower.stop_margin > padding:
        yield (
            f"stop_margin is {follower.stop_margin:g} m and footprint_padding {padding:g} m, so "
            "the follower can stop on a path that is valid. Raise footprint_padding."
        )


def _nav2_robot(setup: Nav2Setup, robot: Robot) -> Iterator[str]:
    if not setup.costmap_names & ShapeSettings.rules().keys():
        yield "global_costmap has neither robot_radius nor footprint, so a default size is used."
    if (local := _shape_in(setup.local_costmap)) and local != robot:
        yield (
            "local_costmap has another robot than global_costmap, so the controller may refuse "
            "a path that the planner allows."
        )


def _shape_in(given: Mapping[str, object]) -> Robot | None:
    rules = ShapeSettings.rules()
    try:
        values = {name: rules[name].parse(name, given[name]) for name in rules if given.get(name)}
        return build_shape(ShapeSettings(**values)) if values else None
    except ValueError:  # Nav2 itself will say so
        return None
