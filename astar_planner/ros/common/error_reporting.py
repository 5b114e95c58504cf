"""Logs unexpected exceptions, so that they neither end a thread nor flood the log."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_QUIET_SECONDS = 10.0
_printed_at: dict[tuple[object, ...], float] = {}  # by exception type and code location


def reason_of(error: Exception) -> str:
    """The message for the user. Any error but a ValueError is a bug, and prints a traceback."""
    if isinstance(error, ValueError):
        return str(error)
    print_traceback(error)
    return f"unexpected {error!r}"


def print_traceback(error: Exception) -> None:
    """Prints it, unless the same one was printed in the last ten seconds."""
    locations = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
    key, now = (type(error), *locations), time.monotonic()
    if key not in _printed_at or now - _printed_at[key] > _QUIET_SECONDS:
        _printed_at[key] = now
        with suppress(OSError):  # the disk is full, or the log's reader has gone
            traceback.print_exception(error)


@contextmanager
def logging_exceptions() -> Iterator[None]:
    """Logs an exception and carries on. It keeps a thread alive if error reporting fails."""
    try:
        yield
    except Exception as error:
        print_traceback(error)
