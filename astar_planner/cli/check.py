"""`astar-planner check`: how a parameter file is understood."""

import argparse
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from astar_planner.assembly import build_shape, planner_name
from astar_planner.cli.arguments import printable
from astar_planner.cli.files import CommandFiles
from astar_planner.costmap.costs import default_inflation_radius
from astar_planner.maps.files import reading, user_path
from astar_planner.params.advice import fleet_warnings, warnings_for
from astar_planner.params.fleet_settings import FleetSetup
from astar_planner.params.planner_section import with_site
from astar_planner.params.robot_setup import Nav2Setup, NodeSetup, read_fleet_file, read_setup
from astar_planner.settings import Settings

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

_EXAMPLES = """\
examples:
  astar-planner check nav2_params.yaml
  astar-planner check my_planner.yaml

exit status: 0 the plugin or one of our nodes can serve it, 2 none can"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "check",
        help="say how a parameter file is understood, and what in it will hurt",
        description="Read a parameter file, ours or Nav2's, as the nodes and the plugin do.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("params", type=user_path, metavar="PARAMS.yaml")
    parser.set_defaults(run=_run, files=lambda arguments: CommandFiles([arguments.params], {}))


def _run(arguments: argparse.Namespace) -> None:
    if fleet := read_fleet_file(arguments.params):
        _describe_fleet(fleet[0])
        ignored, warnings = fleet[1], [*fleet_warnings(fleet[0])]
    else:
        if isinstance(setup := read_setup(arguments.params), NodeSetup):
            _describe_node(setup)
        else:
            _read_sites(setup, arguments.params)
            _describe_nav2(setup)
        ignored, warnings = setup.ignored, warnings_for(setup)
    names = [f"{name} (did you mean {hint}?)" if hint else name for name, hint in ignored.items()]
    _show("Ignored", [", ".join(names) or "Nothing."])
    _show("Warnings", warnings or ["None."])


def _read_sites(setup: Nav2Setup, path: Path) -> None:
    with reading(path):
        for name, choice in setup.planners.items():
            setup.planners[name] = with_site(choice, f"{name}.")


def _describe_fleet(setup: FleetSetup) -> None:
    robots = [
        f"{name} turns in a radius of {entry.robot.shape.circumscribed_radius:.3g} m, and drives "
        f"at {entry.robot.speed:g} m/s."
        for name, entry in setup.robots.items()
    ]
    _show("Fleet", robots)


def _describe_node(setup: NodeSetup) -> None:
    settings = setup.settings
    _show("Robot", _robot(settings))
    name = planner_name(build_shape(settings), settings, replans=True)
    lanes = f", along the lanes of {settings.route_graph}" if settings.route_graph else ""
    _show("Planner", [f"planner_node plans with {name}{lanes}."])
    sensors = [
        f"{s.data_type} on the topic '{s.topic or name}'" for name, s in setup.sources.items()
    ]
    _show("Sensors", sensors or ["None."])


def _describe_nav2(setup: Nav2Setup) -> None:
    section = setup.costmap
    _show("Robot", _robot(section.settings))
    robot = build_shape(section.settings)
    ours = [
        f"{name}: {choice.summary(planner_name(robot, choice.settings, replans=True))}."
        for name, choice in setup.planners.items()
    ]
    others = [f"{name}: stays with {plugin}." for name, plugin in setup.other_planners.items()]
    _show("Planners", [*ours, *others])
    lacks = [*section.left_out, *setup.other_planners.values()]
    has_auto = "auto" in (section.settings.footprint_padding, section.settings.inflation_radius)
    if has_auto and lacks:
        raise ValueError(f"'auto' needs our own planner_server, which lacks {', '.join(lacks)}")
    if has_auto:
        served = (
            "Only our own planner_server (server:=true), as Nav2's costmap does not know 'auto'."
        )
    elif lacks:
        served = f"The plugin, in Nav2's own server. Our planner_server lacks {', '.join(lacks)}."
    else:
        served = "The plugin, in Nav2's own server, or our planner_server."
    _show("Served by", [served])
    if setup.for_nav2_alone:
        _show("Read only by Nav2's own server", [", ".join(setup.for_nav2_alone)])


def _robot(settings: Settings) -> list[str]:
    robot, padding = build_shape(settings), settings.footprint_padding
    if robot.footprint is None:
        shape = f"A circle of radius {robot.radius:g} m"
    else:
        length, width = robot.footprint.max(axis=0) - robot.footprint.min(axis=0)
        shape = (
            f"A footprint of {len(robot.footprint)} corners, {length:.3g} m long and {width:.3g} m "
            f"wide, that turns in a radius of {robot.circumscribed_radius:.3g} m"
        )
    inflation = settings.inflation_radius
    if inflation == "auto":
        inflation = default_inflation_radius(robot)
    return [
        f"{shape}, with {'automatic' if padding == 'auto' else f'{padding:g} m of'} padding.",
        f"Obstacles add cost within {inflation:.3g} m, with cost_scaling_factor "
        f"{settings.cost_scaling_factor:g}.",
    ]


def _show(heading: str, lines: Iterable[str]) -> None:
    print(heading)
    for line in lines:
        print(
            textwrap.fill(
                printable(line),
                100,
                initial_indent="  ",
                subsequent_indent="    ",
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
