"""What `--json` and `--plot` give when there is no path."""

import argparse
import json

from astar_planner.cli.files import writing
from astar_planner.errors import NoPathError, PlanningError
from astar_planner.geometry import Pose
from astar_planner.planners.planner import Planner


def report_no_path(
    arguments: argparse.Namespace,
    planner: Planner,
    leg: tuple[Pose, Pose],
    error: PlanningError,
    name: str,
) -> None:
    """`leg` is the start and the goal that failed, and `name` begins the picture's title."""
    if picture := arguments.plot:
        # Matplotlib is slow to import.
        from astar_planner.viz.no_path_picture import draw_no_path

        with writing(picture):
            draw_no_path(planner, *leg, error, name).savefig(picture)
    if arguments.json:
        bottleneck = error.bottleneck if isinstance(error, NoPathError) else None
        fields = {"error": type(error).__name__, "message": str(error)}
        print(json.dumps(fields | {"bottleneck": bottleneck and bottleneck.as_dict()}))
    elif picture:
        print(f"Picture: {picture}")
