"""`python -m astar_planner` is `astar-planner`."""

import sys

from astar_planner.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
