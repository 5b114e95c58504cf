"""Prints every figure of docs/benchmarks.md. Each peer is timed in the same run."""

import argparse
import platform
from pathlib import Path

import bottlenecks
import carts
import chart
import family
import graphs
import hybrid
import large_maps
import lattice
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
    "lattice": lattice,
    "carts": carts,
    "graphs": graphs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and queries/")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--chart", type=Path, help="draw the chart too; it needs all the parts")
    arguments = parser.parse_args()
    if not (arguments.shared / "queries").is_dir():
        parser.error(f"{arguments.shared} has no queries/ folder; see docs/benchmarks.md")
    if arguments.only and arguments.chart:
        parser.error("--chart needs all the parts, so it cannot go with --only")
    print(
        f"{platform.machine()}, Python {platform.python_version()}, NumPy {np.__version__}, "
        f"SciPy {scipy.__version__}, tcod {tcod.__version__}"
    )
    for name, part in PARTS.items():
        if arguments.only in (None, name):
            part.print_tables(arguments.shared)
    if arguments.chart:
        chart.draw(arguments.chart)


if __name__ == "__main__":
    main()
