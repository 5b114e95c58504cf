"""Writes docs/settings.md from the settings' own definitions."""

from pathlib import Path

from astar_planner.cli.arguments import option_for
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
from astar_planner.settings import Rule, Settings

INTRODUCTION = """\
# Settings

Each setting is a ROS parameter. Those with an option can also be given to `astar-planner drive`,
and to any other command that uses them. A true-or-false option is turned off with `--no-`, as in
`--no-smooth`.

A meaning that starts with a planner's name applies to that planner only. "Kinematic" marks the
settings of planners that plan the robot's heading, which is [`hybrid`](hybrid.md).

`tools/write_settings_page.py` generates this page from the definitions in the code.
"""
HEADER = "| ROS parameter | Option | Default | Allowed | Meaning |\n|---|---|---|---|---|\n"
SECTIONS = [
    ("`planner_node`", NodeSettings, ""),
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


def page() -> str:
    text = INTRODUCTION
    for title, group, prefix in SECTIONS:
        text += f"\n## {title}\n\n{HEADER}"
        rules = group.rules()
        for name in sorted(rules, key=lambda name: name not in Settings.rules()):
            option = option_for(name) if name in DriveSettings.rules() else ""
            names = [prefix + (rules[name].ros_name or name), option]
            text += row(names, getattr(group, name), rules[name])
    return text


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "settings.md").write_text(page())
