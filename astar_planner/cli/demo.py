"""`astar-planner demo`: `plan` on the map that ships with the package."""

from typing import TYPE_CHECKING

from astar_planner.cli.plan import add_planning_options
from astar_planner.sim.demo_scene import CHARGER, DEMO_MAP, LOADING_DOCK

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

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
    parser.set_defaults(map=DEMO_MAP, start=CHARGER, goal=LOADING_DOCK)
