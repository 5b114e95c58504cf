"""Lets many threads read a costmap at once, or one change it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Turns:
    """A readers-writer lock. A writer waits only for those who were reading when it came."""

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._writing = threading.Lock()
        self._readers: set[int] = set()
        self._writers = 0  # the one at work, and those who wait

    @contextmanager
    def reading(self, while_waiting: Callable[[], object] | None = None) -> Iterator[None]:
        """Keeps writers out. It may be nested; `while_waiting` may raise to give up."""
        reader = threading.get_ident()
        if reader in self._readers:
            yield
            return
        try:
            while not self._begin_reading(reader):
                if while_waiting:
                    while_waiting()
            yield
        finally:
            with self._changed:
                self._readers.discard(reader)
                if self._writers:
                    self._changed.notify_all()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps everyone else out."""
        if threading.get_ident() in self._readers:
            raise RuntimeError("a costmap cannot be changed by a thread that is planning on it")
        with self._changed:
            self._writers += 1
        try:
            with self._writing:
                with self._changed:
                    self._changed.wait_for(lambda: not self._readers)
                yield
        finally:
            with self._changed:
                self._writers -= 1
                self._changed.notify_all()

    def _begin_reading(self, reader: int) -> bool:
        with self._changed:
            if self._writers and not self._changed.wait_for(lambda: not self._writers, 0.002):
                return False
            self._readers.add(reader)
            return True
