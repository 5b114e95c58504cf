"""The start-up and the memory of Hybrid A*, beside Smac's recorded figures."""

import time
from contextlib import suppress
from pathlib import Path

from measuring import Row, in_a_new_process, peak_bytes, print_table, restart_peak
from workloads import MAPS, benchmark_costmap, benchmark_grid, benchmark_queries, car, recorded

from astar_planner import PlanningError


def start_up_and_memory(task: tuple[Path, str, str]) -> Row:
    shared, name, model = task
    grid, queries = benchmark_grid(shared, name), benchmark_queries(shared, name)
    before, started = restart_peak(), time.thread_time()
    planner = car(benchmark_costmap(grid), model)
    planner.plan(*queries[0])
    ready = 1e3 * (time.thread_time() - started)
    for query in queries:
        with suppress(PlanningError):
            planner.plan(*query)
    smac = recorded(shared, name, f"Smac Hybrid, {model}")
    return {
        "map, model": f"{name}, {model}",
        "costmap, planner and first plan ms": f"{ready:.0f}",
        "Smac's start-up ms": smac["init ms"],
        "peak MB above the loaded map": f"{(peak_bytes() - before) / 1e6:.0f}",
        "Smac's peak MB": smac["peak RSS MB"],
    }


def print_tables(shared: Path) -> None:
    tasks = [(shared, name, model) for name in MAPS[2:] for model in ("Dubins", "Reeds-Shepp")]
    print_table("Start-up and memory", [in_a_new_process(start_up_and_memory, t) for t in tasks])
