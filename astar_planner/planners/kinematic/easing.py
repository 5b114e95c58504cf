"""Curves that take a polygon away from a wall which it lies along.

A turn away from the wall swings the trailing end toward it. So the curve starts almost straight,
and turns only as fast as that end gains room: its curvature is its heading over the end's length.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.kinematic.motion_model import MotionModel, Moves, without_slip

# Cells by which the trailing end may first near the wall.
_SWINGS = (0.3, 0.08, 0.022, 0.008, 0.0025)
_MOST_MOVES = 3 * 14
_LAST_HEADING = 0.4  # radians; by then there is room for the search's own moves
_STEP = 0.25  # of the trailing end's length


def easing_curves(costmap: Costmap, model: MotionModel, gears: tuple[int, ...]) -> Iterator[Moves]:
    """To each side, the boldest first. Any first part of one may serve."""
    footprint, cell = costmap.robot.footprint, costmap.grid.resolution
    for gear in gears if footprint is not None else ():
        assert footprint is not None
        trailing = max(float((-gear * footprint[:, 0]).max()) / cell, 1.0)
        for swing in _SWINGS:
            lengths, turns = [trailing], [min(2 * swing / trailing, _LAST_HEADING)]
            while sum(turns) < _LAST_HEADING:
                lengths.append(_STEP * trailing)
                turns.append(_STEP * sum(turns))
            moves = np.column_stack([lengths, turns])
            if model.turning_radius:
                moves[:, 0] = np.maximum(moves[:, 0], moves[:, 1] * model.turning_radius / cell)
            else:  # it has no arcs, so each turn follows the straight that makes room for it
                moves[0, 1] /= 2
                moves = np.vstack([(0, moves[0, 1]), (moves[:, None] * np.eye(2)).reshape(-1, 2)])
            yield without_slip(moves * (gear, 1))
            yield without_slip(moves * (gear, -1))


def shuffles(costmap: Costmap, model: MotionModel) -> Iterator[Moves]:
    """For a robot that turns on the spot and has little room along the wall: to and fro.

    Each stroke is a turn, a straight, and the turn back, and about doubles the room.
    """
    footprint, cell = costmap.robot.footprint, costmap.grid.resolution
    if footprint is None or not model.turns_in_place:
        return
    length = max(float(np.abs(footprint[:, 0]).max()) / cell, 1.0)
    for stroke, room in itertools.product((length, length / 2), _SWINGS):
        strokes: list[tuple[float, float]] = []
        gear = 1
        while room < costmap.robot.circumscribed_radius / cell and len(strokes) < _MOST_MOVES:
            turn = gear * min(room / length, _LAST_HEADING)
            strokes += [(0, turn), (gear * stroke, 0), (0, -turn)]
            room, gear = room + 0.95 * stroke * abs(turn), -gear
        moves = without_slip(strokes)
        yield from (moves * (gear, side, 1) for gear in (1, -1) for side in (1, -1))
