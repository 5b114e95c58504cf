"""Limits how often a changed costmap is published."""

import math
import time


class Throttle:
    """Remembers the `version` that was last sent, and when."""

    def __init__(self) -> None:
        self.version, self._sent_at = 0, -math.inf

    def is_due(self, version: int, frequency: float) -> bool:
        """Whether that version is not yet sent, and `frequency` allows it."""
        return version != self.version and (time.monotonic() - self._sent_at) * frequency >= 1

    def note_sent(self, version: int) -> None:
        """Starts the next wait."""
        self.version, self._sent_at = version, time.monotonic()
