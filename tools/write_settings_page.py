"""Writes docs/settings.md from the settings' own definitions."""

from pathlib import Path

from astar_planner.cli.arguments import option_for
from astar_planner.ros.node_settings import NodeSettings
from astar_planner.settings import Settings

INTRODUCTION = """\
# Settings

Each setting is a parameter of `planner_node` and, unless it has no option below, an option of
`astar-planner`. A true-or-false option is turned off with `--no-`, as in `--no-smooth`.
`tools/write_settings_page.py` writes this page.

| ROS parameter | Option | Default | Allowed | Meaning |
|---|---|---|---|---|
"""


def page() -> str:
    rows = []
    for name, rule in NodeSettings.rules().items():
        option = f"`{option_for(name)}`" if name in Settings.rules() else ""
        default = str(getattr(NodeSettings, name)).lower() or '""'
        cells = (f"`{rule.ros_name or name}`", option, f"`{default}`", rule.allowed, rule.help)
        rows.append(f"| {' | '.join(cells)} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "settings.md").write_text(page())
