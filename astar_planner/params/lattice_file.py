"""Reads the motion model and the turning radius from a Smac Lattice primitives file."""

import json
from typing import NamedTuple

from astar_planner.errors import MapError
from astar_planner.maps.files import check_file, reading
from astar_planner.settings import KinematicSettings, Rule

MAX_BYTES = 64 << 20
_RULES = {
    "motion_model": Rule("How the robot steers", str, words=("ackermann", "diff", "omni")),
    "turning_radius": KinematicSettings.rules()["turning_radius"],
}


class LatticeMetadata(NamedTuple):
    """The defaults are those of the sample file that Nav2 falls back on."""

    motion_model: str = "ackermann"
    turning_radius: float = 0.5


def read_lattice(path: str) -> LatticeMetadata:
    """Raises a MapError that names the file and the cause."""
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        try:
            document = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise MapError(f"it is not JSON: {error}") from None
        try:
            given = document["lattice_metadata"]
            return LatticeMetadata(
                **{key: rule.parse(key, given[key]) for key, rule in _RULES.items()}
            )
        except (KeyError, TypeError):
            raise MapError("it needs lattice_metadata, with " + " and ".join(_RULES)) from None
        except ValueError as error:
            raise MapError(error) from None
