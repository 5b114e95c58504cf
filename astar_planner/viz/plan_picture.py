"""A plan drawn over its costmap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from astar_planner.geometry import Pose
from astar_planner.planners.planner import Plan, Planner
from astar_planner.robot import Robot
from astar_planner.viz.colours import GOAL, PATH, START
from astar_planner.viz.map_figure import MapFigure
from astar_planner.viz.site_picture import draw_site
from astar_planner.viz.user_text import set_user_text

_CUSP: dict[str, Any] = {"color": PATH, "marker": "D", "linestyle": "", "markerfacecolor": "white"}
_LABEL: dict[str, Any] = {
    "textcoords": "offset points",
    "fontsize": 8,
    "zorder": 5,
    "bbox": {"boxstyle": "round,pad=0.15", "facecolor": "#ffffffd0", "linewidth": 0},
}
_MOST_NAMES, _LONGEST_NAME = 40, 24  # more would hide the map


def draw_plan(
    planner: Planner, plan: Plan, goal: Pose, name: str, stops: Sequence[tuple[int, str]] = ()
) -> Figure:
    """A figure, titled with `name`, of the known part of the map and the path.

    Each of the `stops` is the index of a pose, and a name or none.
    """
    picture = MapFigure(planner, plan.poses)
    axes = picture.axes
    zones = draw_site(picture, planner)
    _draw_footprints(picture, planner.costmap.robot, plan)
    _draw_stops(picture, plan, stops)
    axes.plot(*plan.poses[:, :2].T, color=PATH, linewidth=2, solid_capstyle="round")
    axes.plot(*plan.poses[list(plan.cusps), :2].T, **_CUSP)
    picture.draw_robot(Pose(*plan.poses[0].tolist()), START)
    picture.draw_robot(Pose(*plan.poses[-1].tolist()), GOAL)
    if not plan.reached_goal:
        axes.plot(goal.x, goal.y, "x", color=GOAL, markersize=8, markeredgewidth=2)
    legend = [Line2D([], [], color=PATH, linewidth=2, label="path"), *zones]
    if plan.cusps:
        legend.append(Line2D([], [], label="cusp", **_CUSP))
    picture.finish(f"{name}: {plan.length:.1f} m, planned in {plan.seconds * 1e3:.1f} ms", legend)
    return picture.figure


def _draw_stops(picture: MapFigure, plan: Plan, stops: Sequence[tuple[int, str]]) -> None:
    for number, (index, name) in enumerate(stops):
        x, y, _ = plan.poses[index].tolist()
        picture.axes.plot(x, y, "o", color=PATH, markerfacecolor="white", markersize=6, zorder=4)
        if name:
            label = f"{number} {name[:_LONGEST_NAME]}" if len(stops) <= _MOST_NAMES else str(number)
            # Towards the middle, or the picture's edge would cut it off.
            side, offset = ("left", 5) if x < picture.centre[0] else ("right", -5)
            text = picture.axes.annotate("", (x, y), (offset, 5), ha=side, **_LABEL)
            set_user_text(text, label)
            text.set_in_layout(False)


def _draw_footprints(picture: MapFigure, robot: Robot, plan: Plan) -> None:
    """Draws the footprint at each cusp, and each time that it has moved about its own size."""
    size = robot.circumscribed_radius
    steps = np.hypot(*np.diff(plan.poses[:, :2], axis=0).T)
    if robot.footprint is not None:
        steps += size * np.abs(np.diff(np.unwrap(plan.poses[:, 2])))
    stages = steps.cumsum() // max(1.5 * size, picture.extent / 40)
    for index in {*(np.flatnonzero(np.diff(stages)) + 2).tolist(), *plan.cusps}:
        body = picture.draw_footprint(Pose(*plan.poses[index].tolist()))
        body.set(facecolor=PATH + "14", edgecolor=PATH + "88", linewidth=0.6)
