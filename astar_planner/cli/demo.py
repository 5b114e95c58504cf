"""`astar-planner demo`: `plan` on the map that ships with the package."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from astar_planner.cli.plan import add_planning_options
from astar_planner.geometry import Pose

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

DEMO_MAP = Path(__file__).parents[1] / "demo_map" / "warehouse.yaml"
_CHARGER, _LOADING_DOCK = Pose(1.4, 16.2, 0.0), Pose(28.0, 2.0, -math.pi / 2)

_EXAMPLES = """\
examples:
  astar-planner demo
  astar-planner demo --robot-radius 0.35 --plot wide.png"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "demo",
        help="plan across the built-in warehouse and draw the result",
        usage="%(prog)s [options]",
        description=f"Plan from a charger to a loading dock on this map:\n  {DEMO_MAP}",
        epilog=_EXAMPLES,
    )
    add_planning_options(parser, default_plot="demo.png")
    parser.set_defaults(map=DEMO_MAP, start=_CHARGER, goal=_LOADING_DOCK)
