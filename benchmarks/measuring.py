"""Clocks, memory and tables."""

import mmap
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, str]


def best_time(call: Callable[[], object], runs: int = 3) -> float:
    """Milliseconds of this thread's CPU time, the best of consecutive runs."""
    times = []
    for _ in range(runs):
        started = time.thread_time()
        call()
        times.append(time.thread_time() - started)
    return 1e3 * min(times)


def print_table(title: str, rows: list[Row]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(rows[0])} |\n|---|{'--:|' * (len(rows[0]) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def in_a_new_process(measure: Callable[[Any], Row], task: object) -> Row:
    """So that memory freed by earlier work cannot hide what this takes."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, (task,))
