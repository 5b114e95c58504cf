"""Reads the laser scans of a CARMEN log: its `FLASER` lines."""

import gzip
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from astar_planner.errors import MapError
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.files import check_file, in_units, reading

NO_RETURN = 80.0  # metres; the lasers report a little more than this for a beam that met nothing
MAX_LINE = 1 << 20  # characters
MAX_LOG = 1 << 30  # bytes, once unpacked
MAX_BEAMS = 100_000_000  # in the whole log
MAX_SCANS = 1_000_000
_BEAM_COUNT = re.compile(rb"FLASER[ \t]+(\d{1,9})")
_FIELDS_AFTER_RANGES = 9  # two poses, two times and a host name


class Scan(NamedTuple):
    """The laser's pose, and its ranges from right to left."""

    pose: Pose
    ranges: Floats

    @property
    def angles(self) -> Floats:
        """Beams span half a turn. An even number of them stops one step short of the left."""
        steps = max(len(self.ranges) // 2 * 2, 1)
        return np.arange(len(self.ranges)) * (math.pi / steps) - math.pi / 2


def read_scans(path: Path) -> list[Scan]:
    """Every scan of a log, which is gzipped if its name ends in `.gz`.

    Raises:
        MapError: It is not such a log. The message names the file, and the line at fault.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with reading(path) as file:
        check_file(file, MAX_LOG)
        try:
            with opener(file, "rb") as raw:
                _check_size(iter(lambda: raw.read(MAX_LINE) + raw.readline(MAX_LINE), b""))
            with opener(file, "rt", encoding="utf-8-sig", errors="replace") as text:
                scans = list(_scans_in(iter(partial(text.readline, MAX_LINE + 1), "")))
        except (ValueError, EOFError, zlib.error) as error:
            raise MapError(error) from None
        if not scans:
            raise MapError(
                "it has no FLASER line: a CARMEN log is UTF-8 text, or a gzipped one named *.gz"
            )
    return scans


def _check_size(blocks: Iterable[bytes]) -> None:
    """Checks the limits before parsing, which would take minutes and a gigabyte to reach them."""
    size = scans = beams = 0
    for block in blocks:
        counts = _BEAM_COUNT.findall(block.upper())
        size, scans, beams = size + len(block), scans + len(counts), beams + sum(map(int, counts))
        if size > MAX_LOG:
            raise ValueError(f"unpacked, it is over the limit of {in_units(MAX_LOG)}")
        if scans > MAX_SCANS or beams > MAX_BEAMS:
            raise ValueError(f"it is over the limit of {MAX_SCANS:,} scans or {MAX_BEAMS:,} beams")


def _scans_in(lines: Iterable[str]) -> Iterator[Scan]:
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_LINE:
            raise ValueError(f"line {number} is over the limit of {MAX_LINE:,} characters")
        words = line.split()
        if words and words[0].upper() == "FLASER":
            try:
                yield _scan_from(words[1:])
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None


def _scan_from(words: list[str]) -> Scan:
    if not (words and words[0].isdecimal()):
        raise ValueError("FLASER must be followed by the number of beams")
    count, values = int(words[0]), words[1:]
    # With a wrong count, ranges would be taken for the pose. Old logs end without the times.
    if len(values) - count not in (3, 6, _FIELDS_AFTER_RANGES):
        raise ValueError(
            f"a scan of {count} beams needs {count + _FIELDS_AFTER_RANGES} values, but has "
            f"{len(values)}; was the log cut short?"
        )
    numbers = np.array(values[: count + 3], np.float64)
    ranges = np.where(numbers[:count] > NO_RETURN, math.inf, numbers[:count])
    if not (np.abs(numbers[count:]) < 1e9).all():
        raise ValueError("the laser's pose must be numbers under 1e9")
    return Scan(Pose(*numbers[count:].tolist()), ranges)
