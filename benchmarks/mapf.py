"""Multi-agent path finding on Moving AI's scenarios, against lacam0 and lacam3.

    SHARED=../shared [LACAM0=PROGRAM] [LACAM3=PROGRAM] PYTHONPATH=test python benchmarks/mapf.py

A peer that is named runs beside ours. Without lacam3, its costs are the recorded ones.
"""

import math
import os
import re
import subprocess
from pathlib import Path
from statistics import fmean, geometric_mean, median
from tempfile import TemporaryDirectory

import numpy as np
from mapf_checker import check_on_grid, moves_on_grid
from measuring import Row, in_a_new_process, peak_bytes, print_table

from astar_planner.fleet import solve
from astar_planner.maps.loading import load_map
from astar_planner.maps.scenarios import read_scenario

TIME_LIMIT = 10
SEEDS = range(5)  # for the first solution
CROWD = 10_000
CROWDED_MAP = "warehouse-20-40-10-2-2.map"


def scenario_of(map_file: Path) -> Path:
    return map_file.with_name(f"{map_file.stem}-even-1.scen")


def run_peer(executable: str, map_file: Path, agents: int, seed: int) -> tuple[float, float]:
    """Its own milliseconds, and its cost over the lower bound; NaN if it found no solution."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "result.txt")
        options = {"-m": map_file, "-i": scenario_of(map_file), "-N": agents}
        options |= {"-s": seed, "-t": TIME_LIMIT, "-o": log}
        words = [str(word) for pair in options.items() for word in pair]
        subprocess.run([executable, *words, "-l"], capture_output=True, check=False)
        text = log.read_text() if log.exists() else ""
    result = dict(re.findall(r"^(\w+)=(.*)", text, re.MULTILINE))
    if result.get("solved") != "1":
        return math.nan, math.nan
    return float(result["comp_time"]), int(result["soc"]) / int(result["soc_lb"])


def recorded_cost(shared: Path, name: str) -> float:
    table = (shared / "queries/fleet-peers.md").read_text()
    row = re.search(rf"^\| {re.escape(name)} \|.* ([\d.]+) \|$", table, re.MULTILINE)
    return float(row[1]) if row else math.nan


def compare(shared: Path, map_file: Path) -> dict[str, float]:
    grid = load_map(map_file)
    queries = read_scenario(scenario_of(map_file), grid)
    ends = [[grid.cell_at(*pose[:2]) for pose in query.endpoints_on(grid)] for query in queries]
    starts, goals = zip(*ends, strict=True)
    firsts = [solve(grid, starts, goals, 0, seed=seed) for seed in SEEDS]
    best = solve(grid, starts, goals, TIME_LIMIT)
    for solution in (*firsts, best):
        check_on_grid(grid, starts, goals, solution)
    our_time, their_time = median(1e3 * first.first_seconds for first in firsts), math.nan
    if lacam0 := os.environ.get("LACAM0"):
        their_time = median(run_peer(lacam0, map_file, len(queries), seed)[0] for seed in SEEDS)
    if lacam3 := os.environ.get("LACAM3"):
        their_cost = run_peer(lacam3, map_file, len(queries), 0)[1]
    else:
        their_cost = recorded_cost(shared, map_file.stem)
    return {
        "Agents": len(queries),
        "First solution, ms": our_time,
        "lacam0, ms": their_time,
        "Ratio": our_time / their_time,
        "First cost": best.first_sum_of_costs / best.lower_bound,
        "Final cost": best.sum_of_costs / best.lower_bound,
        "lacam3's cost": their_cost,
    }


def solve_crowd(map_file: Path) -> Row:
    grid, rng = load_map(map_file), np.random.default_rng(0)
    free = sorted(moves_on_grid(grid))
    starts, goals = ([free[i] for i in rng.permutation(len(free))[:CROWD]] for _ in range(2))
    solution = solve(grid, starts, goals, TIME_LIMIT)
    peak = peak_bytes()
    check_on_grid(grid, starts, goals, solution)
    return {
        "Map": map_file.stem,
        "First solution, s": f"{solution.first_seconds:.1f}",
        "First cost": f"{solution.first_sum_of_costs / solution.lower_bound:.3f}",
        "Returned after, s": f"{solution.seconds:.1f}",
        "Final cost": f"{solution.sum_of_costs / solution.lower_bound:.3f}",
        "Peak memory, MB": f"{peak / 1e6:,.0f}",
    }


def print_tables(shared: Path) -> None:
    folder = shared / "data/mapf"
    results = {path.stem: compare(shared, path) for path in sorted(folder.glob("*.map"))}
    styles = ",d", ".1f", ".0f", ".2f", ".3f", ".3f", ".3f"
    rows = [
        {"Scenario": name}
        | {
            column: "none" if math.isnan(value) else format(value, style)
            for (column, value), style in zip(result.items(), styles, strict=True)
        }
        for name, result in results.items()
    ]
    print_table(f"Multi-agent scenarios, with costs over the lower bound at {TIME_LIMIT} s", rows)
    if ratios := [r["Ratio"] for r in results.values() if not math.isnan(r["Ratio"])]:
        print(f"\nTime over lacam0's, in the geometric mean: {geometric_mean(ratios):.2f}")
    if solved := [r for r in results.values() if not math.isnan(r["lacam3's cost"])]:
        ours, theirs = (fmean(r[key] for r in solved) for key in ("Final cost", "lacam3's cost"))
        print(
            f"\nMean cost on the {len(solved)} that lacam3 solved: {ours:.3f} to its {theirs:.3f}"
        )
    print_table(f"{CROWD:,} agents", [in_a_new_process(solve_crowd, folder / CROWDED_MAP)])


if __name__ == "__main__":
    print_tables(Path(os.environ["SHARED"]))
