"""What all file readers share: checks before reading, and errors that name the file."""

import atexit
import json
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from astar_planner.errors import MapError


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expands `~`, which the shell does not do in a parameter file or after `=`."""
    try:
        return Path(os.path.expanduser(path))
    except ValueError:  # no user can have that name
        return Path(path)


def check_file(file: Path, max_bytes: int | None = None, hint: str = "") -> None:
    """Refuses a file that is too large, and a pipe or a device, which might never end."""
    try:
        status = file.stat()
    except ValueError:
        raise MapError("no file can have that name") from None
    if stat.S_ISDIR(status.st_mode):
        raise MapError("it is a folder, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise MapError("it is a pipe or a device, not a file")
    if max_bytes and status.st_size > max_bytes:
        raise MapError(f"it is over the limit of {in_units(max_bytes)}{hint}")


def in_units(size: int) -> str:
    """Formats a round number of bytes.

    >>> in_units(64 << 20)
    '64 MiB'
    """
    power = (size.bit_length() - 1) // 10
    return f"{size >> 10 * power} {('bytes', 'KiB', 'MiB', 'GiB')[power]}"


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields the path, and turns a failure to read it into a one-line MapError that names it."""
    file = user_path(path)
    try:
        yield file
    except (MapError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise MapError(" ".join(f"{file}: {cause}".splitlines())) from error
    except MemoryError:
        raise MapError(f"{file}: it is too large for this computer's memory") from None


def read_json(file: Path) -> Any:
    """Raises a MapError if it is not JSON."""
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise MapError(f"it is not JSON: {error}") from None


def temporary_file(content: bytes, prefix: str, suffix: str) -> Path:
    """Writes a file that is deleted when the process ends."""
    with tempfile.NamedTemporaryFile(prefix=prefix, suffix=suffix, delete=False) as file:
        file.write(content)
    atexit.register(os.remove, file.name)
    return Path(file.name)
