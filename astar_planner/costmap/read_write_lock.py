"""Lets many threads read a costmap at once, or one change it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """A readers-writer lock. A writer waits only for those who were reading when it came.

    Ctrl-C or a lack of memory can stop a change halfway. Whoever comes next calls `repair` first.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._writing, self._repairing = threading.Lock(), threading.Lock()
        self._readers: set[int] = set()
        self._writers = 0  # the one at work, and those who wait
        self._needs_repair = False

    @contextmanager
    def reading(
        self, repair: Callable[[], None], while_waiting: Callable[[], object] | None
    ) -> Iterator[None]:
        """Keeps writers out. It may be nested; `while_waiting` may raise to give up."""
        reader = threading.get_ident()
        if reader in self._readers:
            yield
            return
        try:
            while not self._begin_reading(reader):
                if while_waiting:
                    while_waiting()
            if self._needs_repair:
                with self._repairing:  # other readers wait here, so none sees it half done
                    self._repair_if_needed(repair)
            yield
        finally:
            with self._changed:
                self._readers.discard(reader)
                if self._writers:
                    self._changed.notify_all()

    @contextmanager
    def writing(self, repair: Callable[[], None]) -> Iterator[None]:
        """Keeps everyone else out."""
        if threading.get_ident() in self._readers:
            raise RuntimeError("a costmap cannot be changed by a thread that is planning on it")
        with self._changed:
            self._writers += 1
        try:
            with self._writing:
                with self._changed:
                    self._changed.wait_for(lambda: not self._readers)
                self._repair_if_needed(repair)
                self._needs_repair = True
                try:
                    yield
                except ValueError:  # refused before anything had changed
                    self._needs_repair = False
                    raise
                self._needs_repair = False
        finally:
            with self._changed:
                self._writers -= 1
                self._changed.notify_all()

    def _repair_if_needed(self, repair: Callable[[], None]) -> None:
        if self._needs_repair:
            repair()
            self._needs_repair = False

    def _begin_reading(self, reader: int) -> bool:
        with self._changed:
            if self._writers and not self._changed.wait_for(lambda: not self._writers, 0.002):
                return False
            self._readers.add(reader)
            return True
