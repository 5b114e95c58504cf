"""Our planners against Nav2's own, in the same run. `make bench-peers` builds what runs those."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import chart
import numpy as np
from measuring import Row, mean_and_95, print_table, times_faster
from nav2_planners import Results, run_nav2, run_ours
from workloads import (
    CAR_RADIUS,
    MAPS,
    ROBOT,
    benchmark_costmap,
    benchmark_grid,
    benchmark_queries,
    car,
    public_map,
)

from astar_planner import AStar, Costmap, LatticePlanner, ThetaStar

NAVFN, SMAC = "nav2_navfn_planner::NavfnPlanner", "nav2_smac_planner::SmacPlanner"
ON_THE_GRID = {
    "NavFn": (AStar, NAVFN, {}),
    "NavFn A*": (AStar, NAVFN, {"use_astar": True}),
    "Smac 2D": (AStar, f"{SMAC}2D", {"cost_travel_multiplier": 2.0}),
    "Theta*": (ThetaStar, "nav2_theta_star_planner::ThetaStarPlanner", {}),
}
CARS = {"Dubins": "DUBIN", "Reeds-Shepp": "REEDS_SHEPP"}
LATTICES = {
    "ackermann": ("ackermann", False),
    "ackermann, reversing": ("ackermann", True),
    "diff": ("diff", False),
}
SMAC_PENALTIES = {"non_straight_penalty": 1.05, "change_penalty": 0.05, "rotation_penalty": 5.0}
PASSES = 2

Comparison = tuple[str, Results, Results]  # a label, ours and theirs


def on_the_grid(shared: Path, name: str) -> Iterator[Comparison]:
    costmap, queries = (
        benchmark_costmap(benchmark_grid(shared, name)),
        benchmark_queries(shared, name),
    )
    for peer, (planner_class, plugin, settings) in ON_THE_GRID.items():
        ours = run_ours(planner_class(costmap), queries, PASSES)
        yield f"{name}, {peer}", ours, run_nav2(plugin, settings, costmap, queries, PASSES)


def with_stock_settings(shared: Path) -> Iterator[Comparison]:
    """Unknown space is kept, and the cost weight is the one that the plugin takes for NavFn."""
    costmap = Costmap(public_map(shared, "warehouse"), ROBOT, 0.7, cost_scaling_factor=3.0)
    queries = benchmark_queries(shared, "warehouse")
    ours = run_ours(AStar(costmap, cost_weight=4), queries, PASSES)
    yield (
        "warehouse with stock settings, NavFn",
        ours,
        run_nav2(NAVFN, {}, costmap, queries, PASSES),
    )


def hybrid(shared: Path, name: str) -> Iterator[Comparison]:
    costmap, queries = (
        benchmark_costmap(benchmark_grid(shared, name)),
        benchmark_queries(shared, name),
    )
    for model, word in CARS.items():
        settings = {"motion_model_for_search": word, "minimum_turning_radius": CAR_RADIUS}
        ours = run_ours(car(costmap, model), queries, PASSES)
        yield (
            f"{name}, {model}",
            ours,
            run_nav2(f"{SMAC}Hybrid", settings, costmap, queries, PASSES),
        )


def lattice(shared: Path, name: str) -> Iterator[Comparison]:
    costmap, queries = (
        benchmark_costmap(benchmark_grid(shared, name)),
        benchmark_queries(shared, name),
    )
    for label, (model, reverses) in LATTICES.items():
        with TemporaryDirectory() as folder:
            file = lattice_file(shared, model, costmap.grid.resolution, Path(folder))
            planner = LatticePlanner(costmap, file, allow_reverse=reverses, **SMAC_PENALTIES)
            settings = {"lattice_filepath": file, "allow_reverse_expansion": reverses}
            theirs = run_nav2(f"{SMAC}Lattice", settings, costmap, queries, passes=1)
        yield f"{name}, {label}", run_ours(planner, queries, passes=1, tolerance=0.25), theirs


def lattice_file(shared: Path, model: str, resolution: float, folder: Path) -> Path:
    """Nav2's sample. Smac takes its numbers as cells, so it is scaled to the map's for both."""
    sample = shared / f"data/kinematic/nav2_lattice/{model}_5cm_0.5m.json"
    contents = json.loads(sample.read_text())
    metadata, scale = contents["lattice_metadata"], resolution / 0.05
    metadata |= {key: scale * metadata[key] for key in ("turning_radius", "grid_resolution")}
    for each in contents["primitives"]:
        each |= {key: scale * each[key] for key in each if key.endswith(("_length", "_radius"))}
        each["poses"] = (np.array(each["poses"]) * (scale, scale, 1)).tolist()
    (file := folder / sample.name).write_text(json.dumps(contents))
    return file


def row(label: str, ours: Results, theirs: Results) -> Row:
    solved, they_solved = np.isfinite([ours.lengths, theirs.lengths])
    both = solved & they_solved
    return {
        "map, peer": label,
        "our ms": mean_and_95(ours.milliseconds),
        "Nav2's ms": mean_and_95(theirs.milliseconds, 1),
        "times faster": times_faster(theirs.milliseconds, ours.milliseconds),
        "in the median": f"{np.median(theirs.milliseconds) / np.median(ours.milliseconds):.1f}",
        "solved, ours / Nav2": f"{solved.sum()} / {they_solved.sum()}",
        "only Nav2": f"{(they_solved & ~solved).sum()}",
        "length / Nav2's": f"{ours.lengths[both].sum() / theirs.lengths[both].sum():.3f}",
    }


def main(shared: Path) -> None:
    tables = {
        "On the grid": [each for name in MAPS for each in on_the_grid(shared, name)],
        "Hybrid A*": [each for name in MAPS for each in hybrid(shared, name)],
        "State lattice": [each for name in MAPS[1:] for each in lattice(shared, name)],
    }
    tables["On the grid"] += with_stock_settings(shared)
    for title, comparisons in tables.items():
        print_table(title, [row(*comparison) for comparison in comparisons])
    chart.draw(tables, Path("benchmarks.png"))


if __name__ == "__main__":
    main(Path(os.environ["SHARED"]))
