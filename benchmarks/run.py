"""Prints the figures of docs/benchmarks.md that need no ROS. Each peer is timed in the same run."""

import argparse
import platform
from pathlib import Path

import bottlenecks
import carts
import family
import graphs
import hybrid
import large_maps
import numpy as np
import planning
import replanning
import scipy
import tcod

PARTS = {
    "planning": planning,
    "large_maps": large_maps,
    "bottlenecks": bottlenecks,
    "family": family,
    "replanning": replanning,
    "hybrid": hybrid,
    "carts": carts,
    "graphs": graphs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and queries/")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    arguments = parser.parse_args()
    if not (arguments.shared / "queries").is_dir():
        parser.error(f"{arguments.shared} has no queries/ folder; see docs/benchmarks.md")
    print(
        f"{platform.machine()}, Python {platform.python_version()}, NumPy {np.__version__}, "
        f"SciPy {scipy.__version__}, tcod {tcod.__version__}"
    )
    for name, part in PARTS.items():
        if arguments.only in (None, name):
            part.print_tables(arguments.shared)


if __name__ == "__main__":
    main()
