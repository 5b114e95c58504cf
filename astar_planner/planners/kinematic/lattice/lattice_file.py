"""Reads the motion primitives of Nav2's Smac Lattice planner."""

import cmath
import math
import os
from typing import Any

import numpy as np

from astar_planner.errors import MapError
from astar_planner.geometry import Floats, wrap
from astar_planner.maps.files import check_file, read_json, reading
from astar_planner.planners.kinematic.lattice.primitives import (
    LONGEST,
    Lattice,
    Primitive,
    rounded_corner,
)
from astar_planner.planners.kinematic.motion_model import Moves, without_slip
from astar_planner.settings import KinematicSettings, Rule

MAX_BYTES, MAX_HEADINGS, MAX_PRIMITIVES, MAX_POSES = 64 << 20, 128, 2000, 100_000
_RULES = {
    "motion_model": Rule("How the robot steers", str, words=("ackermann", "diff", "omni")),
    "turning_radius": KinematicSettings.rules()["turning_radius"],
    "grid_resolution": Rule("The size of a cell", float, limits=(1e-4, 100), unit="m"),
}
_ANGLE = Rule("A heading", float, limits=(-7, 7), unit="rad")
_CLOSE = 0.02  # cells or radians, since the files' numbers are rounded
_LARGEST_SLIP = 0.15  # radians; two poses of a curve can seem to slip by that much


def load_lattice(path: str | os.PathLike[str]) -> Lattice:
    """Raises a MapError that names the file and the cause."""
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        return lattice_from_json(read_json(file))


def lattice_from_json(document: Any) -> Lattice:
    """Only the poses of a primitive are read, as Nav2's own samples misstate some lengths."""
    try:
        metadata, given = document["lattice_metadata"], document["primitives"]
        model, radius, resolution = (rule.parse(key, metadata[key]) for key, rule in _RULES.items())
        headings = _numbers(metadata["heading_angles"], "heading_angles").ravel()
        for name, count, most in (
            ("headings", len(headings), MAX_HEADINGS),
            ("primitives", len(given), MAX_PRIMITIVES),
            ("poses", sum(len(each["poses"]) for each in given), MAX_POSES),
        ):
            if not 0 < count <= most:
                raise ValueError(f"it must have from 1 to {most:,} {name}, and has {count:,}")
        headings = _made_exact(headings)
        primitives = [
            _primitive(each, headings, resolution, model == "omni", f"primitive {number}")
            for number, each in enumerate(given)
        ]
        _check_radius(primitives, 0 if model == "omni" else radius / resolution)
    except KeyError as error:
        raise MapError(f"it is not a Smac lattice file, as it lacks {error}") from None
    except (TypeError, IndexError, OverflowError):
        raise MapError(
            f"it needs lattice_metadata, with {', '.join(_RULES)} and heading_angles, "
            "and primitives that each have a start_angle_index and poses"
        ) from None
    except ValueError as error:
        raise MapError(error) from None
    return Lattice(model, radius, resolution, tuple(headings.tolist()), tuple(primitives), document)


def _numbers(values: Any, name: str) -> Floats:
    try:
        if (np.abs(numbers := np.array(values, np.float64)) < 1e6).all():
            return numbers
    except ValueError:
        pass
    raise ValueError(f"{name} must be finite numbers")


def _made_exact(headings: Floats) -> Floats:
    """They point from a cell's centre to another's, but a file may have them rounded."""
    exact = np.arctan2(*np.mgrid[-8:9, -8:9].reshape(2, -1))
    errors = wrap(exact - headings[:, None])
    least = errors[np.arange(len(headings)), np.abs(errors).argmin(axis=1)]
    return np.where(np.abs(least) < 1e-3, headings + least, headings)


def _check_radius(primitives: list[Primitive], radius: float) -> None:
    for number, each in enumerate(primitives):
        lengths, turns, _ = np.abs(each.moves).T
        if ((lengths > 0.5) & (lengths < 0.8 * radius * turns)).any():
            raise ValueError(f"primitive {number} turns more tightly than the turning_radius")


def _primitive(
    given: Any, headings: Floats, resolution: float, may_slip: bool, name: str
) -> Primitive:
    poses = _numbers(given["poses"], f"the poses of {name}")[:, (0, 1, 2)]
    poses /= resolution, resolution, 1
    if "start_angle" in given:  # as in Nav2's earliest files
        yaw = _ANGLE.parse(f"the start_angle of {name}", given["start_angle"])
    else:
        index = Rule("A heading", int, limits=(0, len(headings) - 1))
        yaw = headings[index.parse(f"the start_angle_index of {name}", given["start_angle_index"])]
    start, end = (int(np.abs(wrap(headings - each)).argmin()) for each in (yaw, poses[-1, 2]))
    last = np.array([*np.rint(poses[-1, :2]), headings[end]])
    if not np.abs(wrap(np.array([*(last - poses[-1]), headings[start] - yaw]))).max() < _CLOSE:
        raise ValueError(f"{name} does not end on a cell's centre, at one of the heading_angles")
    if np.hypot(*np.diff(poses[:, :2], axis=0, prepend=0).T).sum() > LONGEST:
        raise ValueError(f"{name} is over the limit of {LONGEST} cells")
    poses = np.vstack([(0, 0, headings[start]), poses[:-1], last])
    moves = _moves_through(poses[[0, -1]] if not poses[:, :2].any() else poses)
    if not may_slip and np.abs(moves[:, 2]).max() > _LARGEST_SLIP:
        raise ValueError(f"{name} moves sideways, but the motion_model is not omni")
    return Primitive(start, end, moves)


def _moves_through(poses: Floats) -> Moves:
    """Exactly from the first to the last, and close by the others, in as few as it finds."""
    points, yaws = poses[:, 0] + 1j * poses[:, 1], np.unwrap(poses[:, 2])
    points, turns = (points - points[0]) * cmath.exp(-1j * yaws[0]), yaws - yaws[0]
    for moves in _simple_moves(complex(points[-1]), float(turns[-1])):
        if _passes(moves, points[1:-1], turns[1:-1]):
            return moves
    middle = len(poses) // 2
    return np.vstack([_moves_through(poses[: middle + 1]), _moves_through(poses[middle:])])


def _simple_moves(end: complex, turn: float) -> list[Moves]:
    """An arc and a straight, where those lead there, and else one move with whatever slip."""
    turn = turn if abs(turn) > 1e-9 else 0.0
    if not end:
        return [without_slip((0, turn))]
    chord = end * cmath.exp(-0.5j * turn)
    gear = -1 if chord.real < -1e-6 else 1
    slip = cmath.phase(gear * chord)
    one = gear * abs(chord) / np.sinc(turn / math.tau), turn, slip if abs(slip) > 1e-9 else 0
    if 0 < abs(turn) < 3:
        after = end.imag / math.sin(turn)
        if (before := end.real - after * math.cos(turn)) * after > 0:
            return [rounded_corner(before, after, turn), np.array([one])]
    return [np.array([one])]


def _passes(moves: Moves, points: Any, turns: Floats) -> bool:
    """Whether each of those poses lies on them."""
    pieces = np.repeat(moves / (64, 64, 1), 64, axis=0)
    yaws = np.append(0, pieces[:, 1].cumsum())
    steps = pieces[:, 0] * np.exp(1j * (yaws[1:] - pieces[:, 1] / 2 + pieces[:, 2]))
    gaps = np.abs(points[:, None] - np.append(0, steps.cumsum())) + np.abs(turns[:, None] - yaws)
    return bool((gaps.min(axis=1) < _CLOSE + np.abs(pieces[:, :2]).sum(axis=1).max()).all())
