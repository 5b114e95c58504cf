"""Writes docs/settings.md from the settings' own definitions."""

from pathlib import Path

from astar_planner.cli.arguments import option_for
from astar_planner.ros.node_settings import NodeSettings, SourceSettings
from astar_planner.settings import Rule, Settings

INTRODUCTION = """\
# Settings

Each setting is a parameter of `planner_node` and, unless it has no option below, an option of
`astar-planner`. A true-or-false option is turned off with `--no-`, as in `--no-smooth`.
`tools/write_settings_page.py` writes this page.

| ROS parameter | Option | Default | Allowed | Meaning |
|---|---|---|---|---|
"""
SENSORS = """
## Sensors

Each `NAME` in `observation_sources` has these.

| ROS parameter | Default | Allowed | Meaning |
|---|---|---|---|
"""


def row(names: list[str], default: object, rule: Rule) -> str:
    shown = str(default).lower() if isinstance(default, bool) else str(default) or '""'
    cells = [*(name and f"`{name}`" for name in names), f"`{shown}`", rule.allowed, rule.help]
    return f"| {' | '.join(cells)} |\n"


def page() -> str:
    text = INTRODUCTION
    for name, rule in (Settings.rules() | NodeSettings.rules()).items():
        option = option_for(name) if name in Settings.rules() else ""
        text += row([rule.ros_name or name, option], getattr(NodeSettings, name), rule)
    text += SENSORS
    for name, rule in SourceSettings.rules().items():
        text += row([f"NAME.{name}"], getattr(SourceSettings, name), rule)
    return text


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "settings.md").write_text(page())
