"""Exceptions that nothing expects. They must not end a thread, or flood the log."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_QUIET_SECONDS = 10.0
_printed_at: dict[tuple[object, ...], float] = {}  # by type and place, of which there are few


def reason_of(error: Exception) -> str:
    """What to tell the user. Any but a ValueError is a surprise, whose traceback is printed."""
    if isinstance(error, ValueError):
        return str(error)
    print_traceback(error)
    return f"unexpected {error!r}"


def print_traceback(error: Exception) -> None:
    """Unless the same one has just been printed."""
    places = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
    key, now = (type(error), *places), time.monotonic()
    if key not in _printed_at or now - _printed_at[key] > _QUIET_SECONDS:
        _printed_at[key] = now
        with suppress(OSError):  # the disk is full, or the log's reader has gone
            traceback.print_exception(error)


@contextmanager
def logging_exceptions() -> Iterator[None]:
    """The last resort, for when even reporting a failure fails."""
    try:
        yield
    except Exception as error:
        print_traceback(error)
