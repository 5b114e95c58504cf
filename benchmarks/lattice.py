"""The lattice planner against Smac Lattice, on the same costs, primitives, penalties and queries.

Smac runs beside it if `make bench-lattice` has built its driver. Otherwise its times are those
below, by way of the yardstick.
"""

import json
import math
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hybrid import yardstick
from measuring import Row, print_table
from workloads import MAPS, ROBOT, benchmark_costmap, benchmark_grid, benchmark_queries

from astar_planner import Costmap, LatticePlanner, PlanningError, Pose

DRIVER = Path(__file__).parents[1] / "build/smac_lattice/smac_lattice"
MODELS = {
    "ackermann": ("ackermann", False),
    "ackermann, reversing": ("ackermann", True),
    "diff": ("diff", False),
}
SMAC_DEFAULTS = {"non_straight_penalty": 1.05, "change_penalty": 0.05, "rotation_penalty": 5.0}
# Smac's mean time over the yardstick's, for each of `MODELS`. Nav2 1.3.13, built with -O3.
RECORDED = {
    "depot": (3.500, 0.660, 2.920),
    "warehouse": (0.613, 0.257, 0.777),
    "100by100_20": (0.462, 0.236, 0.546),
}
Queries = Sequence[tuple[Pose, Pose]]


def lattice_file(shared: Path, model: str, resolution: float, folder: Path) -> Path:
    """Nav2's sample. Smac takes its numbers as cells, so it is scaled to the map's for both."""
    sample = shared / f"data/kinematic/nav2_lattice/{model}_5cm_0.5m.json"
    lattice = json.loads(sample.read_text())
    metadata, scale = lattice["lattice_metadata"], resolution / 0.05
    metadata |= {key: scale * metadata[key] for key in ("turning_radius", "grid_resolution")}
    for each in lattice["primitives"]:
        each |= {key: scale * each[key] for key in each if key.endswith(("_length", "_radius"))}
        each["poses"] = (np.array(each["poses"]) * (scale, scale, 1)).tolist()
    (file := folder / sample.name).write_text(json.dumps(lattice))
    return file


def smac(costmap: Costmap, file: Path, reverses: bool, queries: Queries) -> np.ndarray:
    """Milliseconds, and lengths that are NaN for a failure."""
    grid, costs = costmap.grid, file.with_name("costs")
    costs.write_bytes(costmap.costs.tobytes())
    parameters = {
        "plugins": "[inflation]",
        "inflation.plugin": "nav2_costmap_2d::InflationLayer",
        "robot_radius": ROBOT.radius,
        "smac.lattice_filepath": file,
        "smac.allow_reverse_expansion": reverses,
    }
    options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    lines = [(costs, grid.width, grid.height, grid.resolution, *grid.origin[:2])]
    lines += [(*start, *goal) for start, goal in queries]
    answers = subprocess.check_output(
        [DRIVER, "--ros-args", *options, "--log-level", "fatal"],
        input="\n".join(" ".join(map(str, line)) for line in lines),
        text=True,
    )
    return np.loadtxt(answers.splitlines()).T


def ours(costmap: Costmap, file: Path, reverses: bool, queries: Queries) -> np.ndarray:
    """Likewise, and the bounds. As for Smac, each query is timed once, after starting up."""
    planner = LatticePlanner(costmap, file, allow_reverse=reverses, **SMAC_DEFAULTS)
    planner.plan(queries[-1][0], queries[-1][0])
    results = []
    for query in queries:
        began = time.thread_time()
        try:
            plan = planner.plan(*query, tolerance=0.25)
            figures = plan.length, plan.bound or math.nan
        except PlanningError:
            figures = math.nan, math.nan
        results.append((1e3 * (time.thread_time() - began), *figures))
    return np.array(results).T


def against_smac(shared: Path, name: str, folder: Path, runs_smac: bool) -> list[Row]:
    costmap, rows = benchmark_costmap(benchmark_grid(shared, name)), []
    queries = benchmark_queries(shared, name)
    flood = yardstick(costmap, [start for start, _ in queries[:3]])
    for number, (label, (model, reverses)) in enumerate(MODELS.items()):
        file = lattice_file(shared, model, costmap.grid.resolution, folder)
        times, lengths, bounds = ours(costmap, file, reverses, queries)
        row = {"map, model": f"{name}, {label}", "mean ms": f"{times.mean():.1f}"}
        row["worst bound"] = f"{np.nanmax(bounds):.2f}"
        if not runs_smac:
            rows.append(
                row | {"times faster": f"{RECORDED[name][number] * flood / times.mean():.0f}"}
            )
            continue
        theirs, their_lengths = smac(costmap, file, reverses, queries)
        solved, they_solved = np.isfinite([lengths, their_lengths])
        both = solved & they_solved
        row |= {
            "Smac's mean ms": f"{theirs.mean():.0f}",
            "Smac / yardstick": f"{theirs.mean() / flood:.3f}",
            "times faster, mean": f"{theirs.mean() / times.mean():.1f}",
            "in the median": f"{np.median(theirs) / np.median(times):.1f}",
            "solved, ours / Smac": f"{solved.sum()} / {they_solved.sum()}",
            "only Smac": ", ".join(map(str, np.flatnonzero(they_solved & ~solved))) or "none",
            "length / Smac's": f"{lengths[both].sum() / their_lengths[both].sum():.3f}",
        }
        rows.append(row)
    return rows


def print_tables(shared: Path, runs_smac: bool = False) -> None:
    with TemporaryDirectory() as folder:
        rows = [
            row for name in MAPS[1:] for row in against_smac(shared, name, Path(folder), runs_smac)
        ]
    print_table("The lattice against Smac" + ("" if runs_smac else " (an estimate)"), rows)


if __name__ == "__main__":
    print_tables(Path(os.environ["SHARED"]), runs_smac=True)
