"""Writes docs/settings.md from the settings' own definitions."""

from collections.abc import Iterable
from pathlib import Path

from astar_planner import settings
from astar_planner.cli.arguments import option_for
from astar_planner.navigation import settings as navigation
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.params.fleet_settings import FleetNodeSettings, FleetRobotSettings
from astar_planner.params.node_settings import (
    FollowerNodeSettings,
    GlobalCostmapSettings,
    NodeSettings,
    ServerSettings,
    SimulatorSettings,
    SourceSettings,
)
from astar_planner.settings import Rule, SettingGroup

INTRODUCTION = """\
# Settings

Start with the robot's size (`robot_radius` or `footprint`) and top speed (`desired_linear_vel`).
[Recipes](recipes.md) says what to tune next.

Each setting is a ROS parameter. Those with an option can also be given to `astar-planner drive`,
and to any other command that uses them. A true-or-false option is turned off with `--no-`, as in
`--no-smooth`.

A meaning that starts with a planner's name applies to that planner only. "Kinematic" marks the
settings of the planners that plan the robot's heading, [`hybrid`](hybrid.md) and
[`lattice`](lattice.md).

`tools/write_settings_page.py` generates this page from the definitions in the code.
"""
# What `planner_node`'s groups are for. Its other settings come last.
TOPICS: dict[str, tuple[type[SettingGroup], ...]] = {
    "The robot's size and speed": (settings.ShapeSettings, settings.MotionSettings),
    "Keeping clear of obstacles": (
        settings.RobotSettings,
        settings.CostmapSettings,
        settings.PathSettings,
    ),
    "Goals and docking": (settings.QuerySettings, settings.DockingSettings),
    "Choosing a planner": (
        settings.AlgorithmSettings,
        settings.AStarSettings,
        settings.ARAStarSettings,
    ),
    "Carts and cars": (settings.KinematicSettings, settings.LatticeSettings),
    "Lanes and zones": (settings.LaneSettings, settings.TrafficSettings),
    "Replanning, waiting and people": (navigation.NavigationSettings, navigation.AvoidanceSettings),
    "Saving requests": (navigation.SavingSettings,),
    "Maps, topics and frames": (NodeSettings,),
}
OTHER_SECTIONS = [
    (
        "Sensors\n\nEach `NAME` in `observation_sources` has these parameters.",
        SourceSettings,
        "NAME.",
    ),
    (
        "`planner_server`\n\n[Its page](nav2-server.md) says which settings above it reads too.",
        ServerSettings,
        "",
    ),
    ("`planner_server`'s `global_costmap`", GlobalCostmapSettings, ""),
    ("`follower_node`", FollowerNodeSettings, ""),
    ("`simulator_node`", SimulatorSettings, ""),
    ("`fleet_node`\n\n[Its page](fleet-ros.md) shows how to use these.", FleetNodeSettings, ""),
    (
        "`fleet_node`'s robots\n\nWithout `NAME.`, a value is for every name in `robots`.",
        FleetRobotSettings,
        "NAME.",
    ),
]


def row(names: list[str], default: object, rule: Rule) -> str:
    shown = str(default).lower() if isinstance(default, bool) else str(default) or '""'
    if isinstance(default, tuple):
        shown = f"[{', '.join(default)}]"
    cells = [*(name and f"`{name}`" for name in names), f"`{shown}`", rule.allowed, rule.help]
    return f"| {' | '.join(cells)} |\n"


def table(group: type[SettingGroup], names: Iterable[str], prefix: str = "") -> str:
    has_options = group in (NodeSettings, FollowerNodeSettings)
    titles = ["ROS parameter", *["Option"] * has_options, "Default", "Allowed", "Meaning"]
    text, rules = f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|\n", group.rules()
    for name in names:
        spellings = [prefix + (rules[name].ros_name or name)]
        if has_options:
            spellings.append(option_for(name) if name in DriveSettings.rules() else "")
        text += row(spellings, getattr(group, name), rules[name])
    return text


def page() -> str:
    text, listed = f"{INTRODUCTION}\n## `planner_node`\n", set[str]()
    for title, groups in TOPICS.items():
        names = dict.fromkeys(
            name for group in groups for name in group.rules() if name not in listed
        )
        listed.update(names)
        text += f"\n### {title}\n\n{table(NodeSettings, names)}"
    for title, group, prefix in OTHER_SECTIONS:
        text += f"\n## {title}\n\n{table(group, group.rules(), prefix)}"
    return text


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "settings.md").write_text(page())
