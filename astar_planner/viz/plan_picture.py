"""A plan drawn over its costmap."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Polygon
from matplotlib.transforms import Affine2D

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Pose
from astar_planner.planners.planner import Plan, Planner
from astar_planner.robot import Robot
from astar_planner.viz.colours import AREAS, GOAL, PATH, START, palette, shown_costs
from astar_planner.viz.view import view_of

_MAX_PIXELS_A_SIDE = 1500
_CUSP: dict[str, Any] = {"color": PATH, "marker": "D", "linestyle": "", "markerfacecolor": "white"}


def draw_plan(planner: Planner, plan: Plan, goal: Pose, name: str) -> Figure:
    """A figure, titled with `name`, of the known part of the map and the path."""
    costmap = planner.costmap
    start, end = (Pose(*plan.poses[index].tolist()) for index in (0, -1))
    figure = Figure(dpi=130, constrained_layout=True)
    axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
    _draw_costs(axes, planner)
    (left, right), (bottom, top) = _axis_limits(costmap, plan)
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    longest = max(right - left, top - bottom)
    figure.set_size_inches(
        max(9 * (right - left) / longest + 0.8, 7.5), max(9 * (top - bottom) / longest + 1.3, 3)
    )

    _draw_footprints(axes, costmap.robot, plan, longest / 40)
    axes.plot(*plan.poses[:, :2].T, color=PATH, linewidth=2, solid_capstyle="round")
    axes.plot(*plan.poses[list(plan.cusps), :2].T, **_CUSP)
    _draw_robot(axes, costmap.robot, start, START, longest / 30)
    _draw_robot(axes, costmap.robot, end, GOAL, longest / 30)
    if not plan.reached_goal:
        axes.plot(goal.x, goal.y, "x", color=GOAL, markersize=8, markeredgewidth=2)
    set_plain_title(axes, f"{name}: {plan.length:.1f} m, planned in {plan.seconds * 1e3:.1f} ms")
    _add_legend(axes, has_cusps=bool(plan.cusps))
    return figure


def set_plain_title(axes: Axes, title: str) -> None:
    """Sets a title with its dollar signs escaped, which Matplotlib would read as mathematics."""
    axes.set_title(title.replace("$", r"\$"))


def _draw_costs(axes: Axes, planner: Planner) -> None:
    grid = planner.costmap.grid
    block = math.ceil(max(grid.width, grid.height) / _MAX_PIXELS_A_SIDE)
    shown = shown_costs(planner, block)
    rows, columns = shown.shape
    to_map_frame = Affine2D().scale(block * grid.resolution).rotate(grid.origin.yaw)
    axes.imshow(
        palette()[shown],
        origin="lower",
        extent=(0, columns, 0, rows),
        transform=to_map_frame.translate(grid.origin.x, grid.origin.y) + axes.transData,
    )
    axes.set_facecolor("#e9ebee")


def _axis_limits(costmap: Costmap, plan: Plan) -> list[tuple[float, float]]:
    """The ranges of x and y to show, in metres, with room for the robot at the edges."""
    grid = costmap.grid
    box = np.array(view_of(grid, [plan]), float)
    corners = np.column_stack(grid.to_world(np.repeat(box[::2], 2), np.tile(box[1::2], 2)))
    low, high = corners.min(axis=0), corners.max(axis=0)
    margin = 0.01 * (high - low).max() + costmap.robot.circumscribed_radius + grid.resolution / 2
    return list(zip(low - margin, high + margin, strict=True))


def _draw_footprints(axes: Axes, robot: Robot, plan: Plan, least_spacing: float) -> None:
    """Draws the footprint at each cusp, and each time that it has moved about its own size."""
    size = robot.circumscribed_radius
    steps = np.hypot(*np.diff(plan.poses[:, :2], axis=0).T)
    if robot.footprint is not None:
        steps += size * np.abs(np.diff(np.unwrap(plan.poses[:, 2])))
    stages = steps.cumsum() // max(1.5 * size, least_spacing)
    for index in {*(np.flatnonzero(np.diff(stages)) + 2).tolist(), *plan.cusps}:
        body = _add_footprint(axes, robot, Pose(*plan.poses[index].tolist()))
        body.set(facecolor=PATH + "14", edgecolor=PATH + "88", linewidth=0.6)


def _add_footprint(axes: Axes, robot: Robot, pose: Pose) -> Patch:
    body = Circle((0, 0), robot.radius) if robot.footprint is None else Polygon(robot.footprint)
    body.set(transform=Affine2D().rotate(pose.yaw).translate(pose.x, pose.y) + axes.transData)
    return axes.add_patch(body)


def _draw_robot(axes: Axes, robot: Robot, pose: Pose, colour: str, arrow_length: float) -> None:
    _add_footprint(axes, robot, pose).set(facecolor=colour + "55", edgecolor=colour, zorder=3)
    axes.plot(pose.x, pose.y, "o", color=colour, markersize=5)
    axes.annotate(
        "",
        xy=pose.compose(Pose(robot.radius + arrow_length, 0))[:2],
        xytext=pose[:2],
        annotation_clip=False,
        arrowprops={"arrowstyle": "-|>", "color": colour, "linewidth": 1.5, "shrinkA": 0},
    ).set_in_layout(False)


def _add_legend(axes: Axes, has_cusps: bool) -> None:
    handles = [
        Line2D([], [], color=START, marker="o", linestyle="", label="start"),
        Line2D([], [], color=GOAL, marker="o", linestyle="", label="goal"),
        Line2D([], [], color=PATH, linewidth=2, label="path"),
        *([Line2D([], [], label="cusp", **_CUSP)] if has_cusps else []),
        *(Patch(color="#" + bytes(rgb).hex(), label=label) for label, (_, rgb) in AREAS.items()),
    ]
    axes.legend(
        handles=handles,
        ncol=len(handles),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.6,
        frameon=False,
        columnspacing=0.9,
        handlelength=1.4,
    )
