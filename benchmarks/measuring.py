"""Clocks, memory and tables."""

import mmap
import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from astar_planner import Pose

Row = dict[str, str]
Queries = Sequence[tuple[Pose, Pose]]


def best_time(call: Callable[[], object], runs: int = 3) -> float:
    """Milliseconds of this thread's CPU time, the best of consecutive runs."""
    times = []
    for _ in range(runs):
        started = time.thread_time()
        call()
        times.append(time.thread_time() - started)
    return 1e3 * min(times)


def mean_and_95(times: np.ndarray, digits: int = 2) -> str:
    return f"{np.mean(times):.{digits}f} / {np.percentile(times, 95):.{digits}f}"


def times_faster(theirs: np.ndarray, ours: np.ndarray, digits: int = 1) -> str:
    """In the mean, and at the 95th percentile."""
    at_95 = np.percentile(theirs, 95) / np.percentile(ours, 95)
    return f"{np.mean(theirs) / np.mean(ours):.{digits}f} / {at_95:.{digits}f}"


def print_table(title: str, rows: list[Row]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(rows[0])} |\n|---|{'--:|' * (len(rows[0]) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def restart_peak() -> int:
    """Forgets the peak so far, and returns the bytes now resident."""
    Path("/proc/self/clear_refs").write_text("5")
    return resident_bytes()


def peak_bytes() -> int:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def in_a_new_process(measure: Callable[[Any], Row], task: object) -> Row:
    """So that memory freed by earlier work cannot hide what this takes."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, (task,))


def cpu_seconds(pid: int) -> float:
    """The processor time that a process's threads have taken so far."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
