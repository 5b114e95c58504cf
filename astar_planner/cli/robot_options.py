"""`--params-file` and `--keep-out`: a robot's own set-up, for the commands that plan."""

import argparse
import dataclasses
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from astar_planner.assembly import build_shape
from astar_planner.cli.arguments import Parser, changes_in, refuse_unused_by
from astar_planner.control.settings import FollowerSettings
from astar_planner.maps.files import user_path
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.navigation.planner_choice import PlannerChoice, plugin_padding
from astar_planner.navigation.request import Nav2Rules, PlanningSetup, costmap_for
from astar_planner.navigation.request_handler import merged_settings
from astar_planner.navigation.settings import BeyondMapSettings
from astar_planner.params.node_settings import Sources
from astar_planner.params.robot_setup import Nav2Setup, read_setup
from astar_planner.perception.observations import SensorSettings
from astar_planner.settings import MotionSettings, Settings
from astar_planner.site_files import load_site

_Settings = TypeVar("_Settings", bound=Settings)


def add_robot_options(parser: Parser) -> None:
    """Adds them. The options for single settings apply over the file."""
    parser.add_argument(
        "--params-file",
        type=user_path,
        metavar="PARAMS.yaml",
        help="the robot's parameter file, ours or Nav2's",
    )
    parser.add_argument(
        "--planner-id", metavar="ID", help="which of a Nav2 file's planners (default: GridBased)"
    )
    parser.add_argument(
        "--keep-out", type=user_path, metavar="MASK", help="map_server YAML of a keep-out mask"
    )


def robot_files(arguments: argparse.Namespace) -> list[Path]:
    """The files that those options and the settings name."""
    return _files_in(vars(arguments))


def _files_in(given: Mapping[str, Any]) -> list[Path]:
    names = "params_file", "route_graph", "one_way_zones", "lattice_filepath"
    files = [given.get(name) for name in names]
    masks = [given[name] for name in ("keep_out", "speed_mask") if given.get(name)]
    return [
        *map(user_path, filter(None, files)),
        *(file for m in masks for file in files_of_map(m)),
    ]


class RobotOptions(Generic[_Settings]):
    """What the options say.

    Args:
        kind: The settings that the command has.
        defaults: Those of a preset robot.

    Attributes:
        lidar: The settings of the file's first lidar.
        keep_out: The mask.
    """

    def __init__(
        self,
        arguments: argparse.Namespace,
        kind: type[_Settings],
        defaults: Mapping[str, Any] | None = None,
    ) -> None:
        values, changes = dict(defaults or {}), changes_in(arguments, kind)
        self.lidar, self._tracks_unknown = SensorSettings(), True
        self.keep_out = load_map(arguments.keep_out) if arguments.keep_out else None
        self._beyond_map = BeyondMapSettings()
        self._choice: PlannerChoice | None = None
        setup = read_setup(arguments.params_file, defaults) if arguments.params_file else None
        if isinstance(setup, Nav2Setup):
            self._choice, costmap = setup.choice(arguments.planner_id), setup.costmap
            values |= {"robot_base_frame": costmap.settings.robot_base_frame}
            values |= vars(self._choice.route)
            merged, unset = (
                merged_settings(self._choice.settings, costmap.settings),
                MotionSettings(),
            )
            # The speeds are its controller's, and so the preset's unless the planner is told them.
            values |= vars(merged).items() - vars(unset).items()
            self._take(costmap.settings.track_unknown_space, costmap.sources)
            self._beyond_map = self._choice.beyond_map
            self._say_what_is_left_out(setup)
        elif arguments.planner_id is not None:
            raise ValueError("--planner-id needs Nav2's file as --params-file")
        elif setup:
            values |= vars(setup.settings) | setup.follower.values_of(FollowerSettings)
            self._take(setup.settings.track_unknown_space, setup.sources)
            self._beyond_map = setup.settings
            if setup.settings.rolling_window:
                print("astar-planner: left out: rolling_window", file=sys.stderr)
        values |= changes
        self.settings = kind(**{name: values[name] for name in kind.rules() if name in values})
        refuse_unused_by(self.settings, changes)
        if setup:  # it may name inputs that the options do not
            arguments.files(arguments)._replace(inputs=_files_in(vars(self.settings))).check()

    def setup_on(self, grid: GridMap, replans: bool) -> PlanningSetup[_Settings]:
        """The costmap and the rules that the robot's node or plugin would have for that map."""
        settings, rules = self.settings, None
        if self._choice:
            padding, keeps_heading = settings.footprint_padding, self._choice.keeps_approach_heading
            # Only our own server takes "auto".
            rules = Nav2Rules(
                0.0 if padding == "auto" else padding, keeps_heading, padding != "auto"
            )
            if rules.is_plugin:
                roomy = plugin_padding(build_shape(settings, rules.least_padding), grid.resolution)
                settings = dataclasses.replace(settings, footprint_padding=roomy)
        costmap = costmap_for(self.as_node_reads(grid), settings, rules)
        if self.keep_out:
            costmap.set_keep_out(self.keep_out)
        return PlanningSetup(costmap, settings, replans, rules, load_site(settings))

    def as_node_reads(self, grid: GridMap) -> GridMap:
        """The map as the file has it read: with unknown space round it, or with none in it."""
        grid = grid.with_unknown_margin(self._beyond_map.margin_in_cells(grid.resolution))
        return grid if self._tracks_unknown else grid.without_unknown()

    def _take(self, tracks_unknown: bool, sources: Sources) -> None:
        lidars = (source for source in sources.values() if source.data_type == "LaserScan")
        self._tracks_unknown, self.lidar = tracks_unknown, next(lidars, self.lidar)

    def _say_what_is_left_out(self, setup: Nav2Setup) -> None:
        left_out, zones = list(setup.costmap.left_out), setup.costmap.keep_out
        if zones and zones.is_enabled and not self.keep_out:
            left_out.append(f"the zones of '{zones.name}', which need --keep-out")
        if left_out:
            print(
                f"astar-planner: left out of global_costmap: {'; '.join(left_out)}", file=sys.stderr
            )
