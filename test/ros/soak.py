"""What the soaks of all nodes share: one fault after another, and a watch on the node's memory."""

import itertools
import os
import time
from pathlib import Path

import numpy as np
from harness import PATIENCE
from soak_robot import Beat

SECONDS = float(os.environ.get("SOAK_SECONDS", "0"))


class Soak:
    """One node's run. Its steps are generators, so that all the runs can share a thread.

    A subclass writes `_get_ready`, `_endure`, `_act` and `_figures`.
    """

    def __init__(self, client):
        client.stop_listening()
        self.client, self.megabytes, self.faults, self.seconds = client, [], 0, 0.0
        self._memory_beat = Beat(2)

    def steps(self, faults):
        yield from self._get_ready()
        began = time.monotonic()
        for fault in itertools.cycle(faults):
            if self.faults >= len(faults) and time.monotonic() - began > SECONDS:
                break
            yield from self._endure(fault)
            self.faults += 1
        self.seconds = time.monotonic() - began

    @property
    def growth(self):
        """Of the least memory, as a server also holds as many results as the load has brought."""
        _, middle, last = np.array_split(self.megabytes, 3)
        return last.min() - middle.min()

    def figures(self):
        tenths = (part.min() for part in np.array_split(self.megabytes, 10))
        lines = [
            f"{self.client.node_name}: {self.seconds:.0f} s, {self.faults} faults",
            *self._figures(),
            f"least memory, by tenths of the run: {' '.join(f'{size:.1f}' for size in tenths)} MB",
        ]
        return "\n  ".join(lines)

    def _until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"waited for {what}:\n{self.client.log[-3000:]}"
            yield from self._tick()

    def _tick(self):
        self._act()
        if self._memory_beat.is_due():
            [process] = self.client.processes
            assert process.poll() is None, f"the node died:\n{self.client.log[-3000:]}"
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            self.megabytes.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        yield
