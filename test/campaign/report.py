"""What a trial found, and the loop that runs trials on several cores."""

import multiprocessing
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial


@dataclass
class Report:
    """Counts by table, row and column, and a line for each failure."""

    counts: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)
    done: int = 0  # towards the campaign's count
    cpu_seconds: float = 0.0

    def count(self, rows, column):
        """Counts one in `column` of `rows`, which maps each table's name to a row of it."""
        self.counts.update((table, row, column) for table, row in rows.items())

    def fail(self, rows, options, fault):
        """Records a failure, with the campaign's `options` that repeat it."""
        self.count(rows, "FAILED")
        self.failures.append(f"make campaign ARGS='{options}'  # {fault}")

    def add(self, other):
        self.counts.update(other.counts)
        self.failures += other.failures
        self.done += other.done
        self.cpu_seconds += other.cpu_seconds

    def print_tables(self):
        tables = defaultdict(set)
        for table, row, _ in self.counts:
            tables[table].add(row)
        columns = sorted({column for *_, column in self.counts} | {"FAILED"})
        for table, rows in tables.items():
            print(f"\n| {table} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
            for row in sorted(rows):
                numbers = (f"{self.counts[table, row, column]:,}" for column in columns)
                print(f"| {row} | {' | '.join(numbers)} |")


def describe_trip(start, goal):
    return f"{tuple(start)} to {tuple(goal)}"


def run(trial, tasks, count=None, jobs=1):
    """Adds up `trial(task)`, in order, until `count` are done. Prints failures and progress."""
    total, shown = Report(), time.monotonic()
    with ExitStack() as stack:
        mapped = stack.enter_context(multiprocessing.Pool(jobs)).imap if jobs > 1 else map
        for report in mapped(partial(_timed, trial), tasks):
            total.add(report)
            for failure in report.failures:
                print(failure, flush=True)
            if count is not None and total.done >= count:
                break
            if time.monotonic() > shown + 10:
                shown, of = time.monotonic(), f" of {count:,}" if count else ""
                print(f"{total.done:,}{of} done, {len(total.failures):,} failed", file=sys.stderr)
    return total


def _timed(trial, task):
    started = time.process_time()
    report = trial(task)
    report.cpu_seconds = time.process_time() - started
    return report
