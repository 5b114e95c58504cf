"""Clocks, memory and tables."""

import mmap
import multiprocessing
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, str]
PRINTED: dict[str, list[Row]] = {}  # by title, for the chart


def best_time(call: Callable[[], object], runs: int = 3) -> float:
    """Milliseconds of this thread's CPU time, the best of consecutive runs."""
    times = []
    for _ in range(runs):
        started = time.thread_time()
        call()
        times.append(time.thread_time() - started)
    return 1e3 * min(times)


def print_table(title: str, rows: list[Row]) -> None:
    PRINTED[title] = rows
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
