"""`astar-planner race`: planners side by side on one query."""

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from astar_planner.assembly import build_costmap, build_planner
from astar_planner.cli.arguments import (
    POINT_ROBOT,
    SITE_SETTINGS,
    add_pose,
    add_settings,
    chosen_in,
    refuse_unused,
)
from astar_planner.cli.default_endpoints import default_endpoints
from astar_planner.cli.files import CommandFiles, gif_file, raster_file, writing
from astar_planner.cli.route import add_endpoints
from astar_planner.errors import PlanningError
from astar_planner.geometry import as_pose, describe
from astar_planner.graphs.loading import is_graph
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map, is_moving_ai, load_map
from astar_planner.planners.grid.grid_planner import GridPlanner
from astar_planner.planners.registry import PLANNERS, planners_by_setting
from astar_planner.settings import AlgorithmSettings, Rule, Settings, normalised

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands
    from astar_planner.viz.race import SearchPanel

MAX_PLANNERS = 8
_SNAPSHOTS = 200  # of each search
_VIEW_MARGIN = 4  # cells
# Only a search over cells can be recorded.
_GRID_PLANNERS = {
    name: entry for name, entry in PLANNERS.items() if not entry.planner_class.uses_heading
}
_GRID_SETTINGS = [name for entry in _GRID_PLANNERS.values() for name in entry.own_settings]
_PLANNER_NAME = Rule("A planner on the grid", str, words=tuple(_GRID_PLANNERS))

_EXAMPLES = """\
examples:
  astar-planner race map.yaml
  astar-planner race map.yaml --start 1 2 --goal 8 3 --planners astar jps theta --plot race.png
  astar-planner race arena.map --planners astar astar:weight=2 astar:connectivity=4
  astar-planner race monaco.osm.gz --planners dijkstra astar alt ch"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "race",
        help="animate planners side by side",
        usage="%(prog)s MAP [--start X Y --goal X Y] [--planners NAME ...] [options]",
        description="Show what each planner explores. On a Moving AI map, the robot is a point.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "map", type=user_path, metavar="MAP", help="map_server YAML, Moving AI .map, or a graph"
    )
    for end in ("start", "goal"):
        add_pose(parser, f"--{end}", f"{end} (default: an open place far from the other)", False)
    add_endpoints(parser, required=False)
    parser.add_argument(
        "--planners",
        "--planner",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"{', '.join(_PLANNER_NAME.words)}; "
        "each may end in :SETTING=VALUE; on a graph, dijkstra, astar, alt or ch "
        "(default: dijkstra astar)",
    )
    parser.add_argument(
        "--gif", type=gif_file, metavar="FILE", help="animation (default: race.gif)"
    )
    parser.add_argument(
        "--plot", type=raster_file, metavar="FILE", help="its last frame, as PNG or JPEG"
    )
    kinematic = planners_by_setting().keys() - _GRID_SETTINGS
    add_settings(parser, leave_out=(*AlgorithmSettings.rules(), *kinematic, *SITE_SETTINGS))
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    inputs = [arguments.map] if is_graph(arguments.map) else files_of_map(arguments.map)
    return CommandFiles(inputs, {"--gif": _gif_of(arguments), "--plot": arguments.plot})


def _gif_of(arguments: argparse.Namespace) -> Path | None:
    return arguments.gif or (None if arguments.plot else Path("race.gif"))


def _run(arguments: argparse.Namespace) -> None:
    # Pillow and Matplotlib are slow to import.
    from astar_planner.cli.graph_race import race_on_graph
    from astar_planner.viz.gif import save_gif
    from astar_planner.viz.race import race_frame, race_frames

    names = ",".join(arguments.planners or ["dijkstra", "astar"]).replace(",", " ").split()
    if not 0 < len(names) <= MAX_PLANNERS:
        raise ValueError(f"--planners takes 1 to {MAX_PLANNERS} names, got {len(names)}")
    panels = (race_on_graph if is_graph(arguments.map) else _race_on_grid)(arguments, names)
    widest = max(map(len, names))
    for panel in panels:
        print(f"{panel.name:{widest}}  {panel.expanded:>10,} expansions, {panel.result}")
    if gif := _gif_of(arguments):
        with writing(gif):
            save_gif(race_frames(panels), gif)
        print(f"Animation: {gif}")
    if arguments.plot:
        with writing(arguments.plot):
            race_frame(panels).convert("RGB").save(arguments.plot)
        print(f"Picture: {arguments.plot}")


def _race_on_grid(arguments: argparse.Namespace, names: list[str]) -> list["SearchPanel"]:
    from astar_planner.viz.grid_race import grid_panel
    from astar_planner.viz.race import panel_side
    from astar_planner.viz.view import view_of

    if any(getattr(arguments, name) for name in ("from", "to", "from_point", "to_point")):
        raise ValueError("on a map, the endpoints are --start and --goal")
    chosen = chosen_in(arguments, Settings)
    shared = (POINT_ROBOT if is_moving_ai(arguments.map) else {}) | chosen
    all_settings = [Settings(**shared | _settings_in(name)) for name in names]
    refuse_unused(chosen, [settings.planner for settings in all_settings])
    costmap = build_costmap(load_map(arguments.map), all_settings[0])
    start = arguments.start and as_pose(arguments.start, "--start")
    goal = arguments.goal and as_pose(arguments.goal, "--goal")
    if not (start and goal):
        start, goal = default_endpoints(costmap, start, goal)

    planners, plans, orders = [], [], []
    for settings in all_settings:
        timed = build_planner(costmap, settings, replans=False)
        recorded = cast(GridPlanner, build_planner(costmap, settings, replans=False))
        run_query = partial(timed.plan, start, goal, settings.tolerance, settings.timeout)
        run_query()  # a warm-up, so that the time leaves out allocation
        with suppress(PlanningError):  # another goal, so that D* Lite cannot reuse its search
            timed.plan(goal, start, timeout=settings.timeout)
        planners.append(timed)
        plans.append(run_query())
        orders.append(
            recorded.record(start, goal, plans[-1].expanded // _SNAPSHOTS, settings.tolerance)[1]
        )
    print(f"From {describe(start)} to {describe(goal)}:")
    view = view_of(costmap.grid, [plan.poses for plan in plans]).grown(
        _VIEW_MARGIN, costmap.grid.bounds
    )
    side = panel_side(len(names))
    runs = zip(names, planners, plans, orders, strict=True)
    return [grid_panel(*run, view, side) for run in runs]


def _settings_in(text: str) -> dict[str, Any]:
    """Parses `NAME:SETTING=VALUE:...` into the planner's name and its settings."""
    name, *pairs = text.split(":")
    chosen: dict[str, Any] = {"planner": _PLANNER_NAME.parse("--planners", name)}
    allowed = ("cost_weight", *_GRID_SETTINGS)
    for key, _, value in (pair.partition("=") for pair in pairs):
        if (key := normalised(key)) not in allowed:
            raise ValueError(f"--planners {text}: {key!r} is none of {', '.join(allowed)}")
        chosen[key] = Settings.rules()[key].parse(f"--planners {text}: {key}", value)
    refuse_unused(chosen, [chosen["planner"]])
    return chosen
