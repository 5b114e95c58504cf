"""Turns the moves that a robot has been released into a path for its controller."""

from typing import TypeAlias

import numpy as np

from astar_planner.geometry import Floats, Pose, subdivide

Polyline: TypeAlias = list[tuple[float, float]]
_SPACING = 0.05  # metres between poses, as Nav2's controllers expect


def corners_ahead(given: Polyline, released: Polyline, robot: Pose) -> Polyline:
    """`released`, from beside the robot. It may still be on the last of the corners it was `given`.

    A move counts as finished a little before its end, and cutting that corner could hit a wall.
    """
    behind = given[: given.index(released[0])] if released[0] in given else []
    corners, place = behind + released, complex(robot.x, robot.y)
    nearest, ahead = np.inf, corners
    for index in range(min(len(behind) + 1, len(corners) - 1)):
        a, b = complex(*corners[index]), complex(*corners[index + 1])
        foot = a + (b - a) * min(max(((place - a) / (b - a)).real, 0), 1)
        if abs(place - foot) <= nearest + 1e-6:
            nearest, ahead = abs(place - foot), corners[index + 1 :]
            ahead = ahead if abs(b - foot) < 1e-3 else [(foot.real, foot.imag), *ahead]
    return ahead


def path_through(corners: Polyline, robot: Pose, yaw: float | None) -> Floats:
    """Each pose faces the next, and the last has `yaw` if that is given."""
    if len(corners) == 1:
        return np.array(
            [(*corners[0], robot.yaw if each is None else each) for each in (None, yaw)]
        )
    points = np.array(corners)
    tails, _, which = subdivide(points[:-1], points[1:], _SPACING)
    yaws = np.angle(np.diff(points @ (1, 1j)))[which]
    last = *corners[-1], yaws[-1] if yaw is None else yaw
    return np.vstack([np.column_stack([tails, yaws]), last])
