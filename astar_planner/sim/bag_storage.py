"""Opens the folder or the file of a ROS 2 bag, through the library `rosbags`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from astar_planner.errors import MapError
from astar_planner.maps.files import check_file

_METADATA, _MAX_METADATA_BYTES = "metadata.yaml", 16 << 20
_SUFFIXES = (".mcap", ".db3")
_ADVICE_BY_SUFFIX = {
    ".zstd": "it is compressed: name the bag's folder",
    ".bag": "it is a ROS 1 bag: convert it with rosbags-convert",
}


def is_bag(path: Path) -> bool:
    """Whether it is a bag's folder, or a file of one."""
    has_suffix = path.suffix.lower() in (*_SUFFIXES, *_ADVICE_BY_SUFFIX)
    return path.is_dir() or has_suffix or path.name == _METADATA


def open_reader(path: Path, cleanup: ExitStack) -> Any:
    """The library's reader, which stays open until `cleanup` closes."""
    try:
        from rosbags.rosbag2 import Reader
    except ImportError:
        raise MapError(
            "reading it needs rosbags: pip install rosbags, "
            "or install astar_planner with its extra [bags]"
        ) from None
    path = path.parent if path.name == _METADATA else path
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix in _ADVICE_BY_SUFFIX:
        raise MapError(_ADVICE_BY_SUFFIX[suffix])
    if suffix:
        check_file(path)
    elif (path / _METADATA).exists():
        check_file(path / _METADATA, _MAX_METADATA_BYTES, f" for {_METADATA}")
    else:
        raise MapError(
            f"it has no {_METADATA}: name its .mcap or .db3 file, or run ros2 bag reindex"
        )
    # The library knows only lower-case suffixes, and cuts a path to SQLite short at a # or a ?.
    link = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), f"bag{suffix}")
    link.symlink_to(path.absolute())
    with damage_reported():
        return cleanup.enter_context(Reader(link))


@contextmanager
def damage_reported() -> Iterator[None]:
    """Turns the library's failures into a MapError."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # the errors of SQLite, zstd, YAML and rosbags share no base class
        raise MapError(f"it is not a ROS 2 bag, or is damaged: {error}") from error
