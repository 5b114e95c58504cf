"""The cells that each motion primitive needs, worked out once for a robot."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.lattice._control_set import ControlSet, newly_covered
from astar_planner.planners.kinematic.lattice.primitives import Lattice, Primitive
from astar_planner.planners.kinematic.problem import KinematicProblem
from astar_planner.robot import Robot

_CENTRE = np.zeros((1, 2))
_SPACING = 0.08  # cells that any point of the body moves between two of the poses that are tested


def control_set_for(lattice: Lattice, problem: KinematicProblem) -> ControlSet:
    """The primitives that the problem's robot may use. If it is stopped, its work is kept."""
    field, controls = problem.costmap.field, ControlSet(lattice.headings)
    usable = lattice.usable(problem.options.model.allow_reverse)
    for primitive in sorted(usable, key=lambda each: each.start):
        problem.termination.check()
        yaw, cell = lattice.headings[primitive.start], field.grid.resolution
        cells = _cells_of(primitive, yaw, field.robot, field.disc_radius, cell)
        controls.add(primitive.start, primitive.end, primitive.moves, *cells)
    return controls


@lru_cache(4096)
def _cells_of(
    primitive: Primitive, yaw: float, robot: Robot, disc_radius: float, resolution: float
) -> list[NDArray[np.int32]]:
    """Its steps on the grid, the cells that must be open, and those that must not be lethal."""
    corners = _CENTRE if robot.footprint is None else robot.footprint / resolution
    margin = disc_radius if robot.footprint is None else robot.padding / resolution
    poses = _paths.poses_along({"x": 0, "y": 0, "yaw": yaw}, primitive.moves)
    poses = _closely_spaced(poses, float(np.hypot(*corners.T).max()))
    line = _digital_line(poses)
    # A diagonal step on the grid needs the two cells beside it.
    beside = [
        np.column_stack([line[1:, 0], line[:-1, 1]]),
        np.column_stack([line[:-1, 0], line[1:, 1]]),
    ]
    crossed = np.unique(
        np.vstack([line, *beside, newly_covered(_CENTRE, 0, poses, _SPACING)]), axis=0
    )
    swept = newly_covered(corners, margin, poses, _SPACING)
    return [np.ascontiguousarray(cells, np.int32) for cells in (line, crossed, swept)]


def _closely_spaced(poses: Floats, radius: float) -> Floats:
    steps = np.diff(poses, axis=0)
    travels = np.append(
        0, (np.hypot(steps[:, 0], steps[:, 1]) + radius * np.abs(steps[:, 2])).cumsum()
    )
    stations = np.linspace(0, travels[-1], int(travels[-1] / _SPACING) + 2)
    return np.column_stack([np.interp(stations, travels, values) for values in poses.T])


def _digital_line(poses: Floats) -> NDArray[np.int32]:
    """The cells under them, joined by straight and diagonal steps."""
    line = [(0, 0)]
    for x, y in np.rint(poses[:, :2]).astype(int).tolist():
        if len(line) > 1 and max(abs(x - line[-2][0]), abs(y - line[-2][1])) == 1:
            line.pop()
        if (x, y) != line[-1]:
            line.append((x, y))
    return np.array(line, np.int32)
