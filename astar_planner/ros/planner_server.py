"""`planner_server`: stands in for Nav2's node of that name, and for its global costmap."""

import sys
from collections.abc import Sequence

from astar_planner.ros.common.process import run
from astar_planner.ros.nav2.server import PlannerServer


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(PlannerServer, "planner_server", argv, survives_exceptions=True)


if __name__ == "__main__":
    sys.exit(main())
