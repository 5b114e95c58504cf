"""Turns a route along lanes into poses, with arcs at its corners."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import MAX_YAW_STEP, Floats, distances_along, wrap
from astar_planner.graphs.route_graph import Indices
from astar_planner.planners.planner import Planner
from astar_planner.planners.traffic.rules import surcharges

_SLIGHTEST_CORNER = 0.01  # radians
_HAIRPIN = 3.0  # radians; a sharper corner gets no arc
_TIGHTEST_ARC = 0.1  # metres; a follower would turn on the spot anyway


class LaneLine(NamedTuple):
    """Poses along lanes.

    Attributes:
        steps: For each, the step of the lanes that it lies on or replaces.
        is_drivable: False round the corners that a kinematic planner must find a way through.
    """

    poses: Floats
    steps: Indices
    is_drivable: NDArray[np.bool_]


def with_round_corners(planner: Planner, poses: Floats, steps: Indices, reach: float) -> LaneLine:
    """Each of `poses` faces the next. An arc leaves the lanes by at most `reach` metres."""
    along, turns = distances_along(poses), wrap(np.diff(poses[:, 2], prepend=poses[0, 2]))
    corners = np.flatnonzero(np.abs(turns) > _SLIGHTEST_CORNER)
    # Two corners share the lane between them as their arcs need it.
    needs = np.concatenate([[0], np.tan(np.minimum(np.abs(turns[corners]), _HAIRPIN) / 2), [0]])
    straights = np.diff([0, *along[corners], along[-1]])
    largest = straights / np.maximum(needs[:-1] + needs[1:], 1e-9)
    pieces, piece_steps, undrivable, done = [], [], [], 0
    for number, corner in enumerate(corners.tolist()):
        turn, place = float(turns[corner]), complex(*poses[corner, :2])
        radius = min(*largest[number : number + 2], reach / (1 - math.cos(turn / 2)))
        radius *= abs(turn) <= _HAIRPIN
        lead, curve = _corner(planner, place, poses[corner - 1, 2], turn, radius)
        if curve is None:
            if planner.uses_heading:
                undrivable.append((place, turn))
            continue
        first, end = np.searchsorted(along, along[corner] + np.array([-1, 1]) * (lead + 1e-3))
        first = max(first, done)
        pieces += [poses[done:first], curve]
        replaced = np.linspace(min(first, corner), max(end - 1, corner), len(curve))
        piece_steps += [steps[done:first], steps[replaced.round().astype(int)]]
        done = end
    poses, steps = np.vstack([*pieces, poses[done:]]), np.concatenate([*piece_steps, steps[done:]])
    is_new = np.abs(np.diff(poses, axis=0, prepend=np.inf)).max(axis=1) > 1e-6  # two arcs may meet
    poses, steps = poses[is_new], steps[is_new]

    along, is_drivable = distances_along(poses), np.ones(len(poses), bool)
    for place, turn in undrivable:
        lead = planner.arc_radius * min(math.tan(abs(turn) / 2), 3)
        lead += 2 * planner.costmap.grid.resolution
        for index in np.flatnonzero(poses[:, :2] @ (1, 1j) == place):
            is_drivable &= np.abs(along - along[index]) > lead
    return LaneLine(poses, steps, is_drivable)


def is_on_blocked_cell(planner: Planner, poses: Floats) -> NDArray[np.bool_]:
    """For each pose. One that is off the map is."""
    grid = planner.costmap.grid
    columns, rows = grid.to_grid(poses[:, 0], poses[:, 1])
    rows, columns = np.clip(rows + 1, 0, grid.height + 1), np.clip(columns + 1, 0, grid.width + 1)
    is_blocked: NDArray[np.bool_] = (
        planner.terrain[rows.astype(int), columns.astype(int)] > MAX_OPEN
    )
    return is_blocked


def _corner(
    planner: Planner, place: complex, yaw: float, turn: float, largest: float
) -> tuple[float, Floats | None]:
    """The widest arc that is clear, or else a turn on the spot; and how much lane it replaces."""
    least = max(planner.arc_radius, _TIGHTEST_ARC)
    widest = min(max(planner.motion.bend_radius, least), largest)
    radii = {max(widest / divisor, least) for divisor in (1, 2, 4)} if widest >= least else set()
    if planner.uses_heading and not planner.min_turning_radius:
        radii.add(0.0)
    for radius in sorted(radii, reverse=True):
        lead, cell = radius * math.tan(abs(turn) / 2), planner.costmap.grid.resolution
        count = math.ceil(abs(turn) * max(radius / cell, 1 / MAX_YAW_STEP))
        turned = np.linspace(0, turn, count + 1)
        local = 1j * math.copysign(radius, turn) * (1 - np.exp(1j * turned)) - lead
        points = place + local * cmath.exp(1j * yaw)
        arc = np.column_stack([points.real, points.imag, wrap(yaw + turned)])
        if _is_open(planner, arc):
            return lead, arc
    return 0.0, None


def _is_open(planner: Planner, arc: Floats) -> bool:
    field, cell_rules = planner.costmap.field, planner.cell_rules(with_sides=False)
    if is_on_blocked_cell(planner, arc).any():
        return False
    if cell_rules is not None and np.isinf(surcharges(field, cell_rules, arc[:-1], arc[1:])).any():
        return False
    return field.is_clear(arc[:1]) and field.is_clear(arc)
