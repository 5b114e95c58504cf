"""Notices that a simulation's clock has stopped, as no deadline on that clock can."""

import time

_SECONDS = 1.0  # Gazebo Classic's clock ticks this often at a tenth of real time


class ClockWatchdog:
    """Call `has_stopped` regularly."""

    def __init__(self) -> None:
        self._reading, self._changed_at = 0, time.monotonic()

    def has_stopped(self, reading: int) -> bool:
        """Whether the clock has shown that `reading` for too long."""
        if reading != self._reading:
            self._reading, self._changed_at = reading, time.monotonic()
        return time.monotonic() - self._changed_at > _SECONDS
