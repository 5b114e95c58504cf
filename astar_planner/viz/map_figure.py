"""A figure of a costmap, in metres, for a plan or a failure to be drawn on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Polygon
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose
from astar_planner.planners.planner import Planner
from astar_planner.viz.colours import AREAS, GOAL, START, palette, shown_costs
from astar_planner.viz.user_text import set_user_text
from astar_planner.viz.view import viewport_of

_MAX_PIXELS_A_SIDE = 1500
_MOST_LEGEND_COLUMNS = 8


class MapFigure:
    """Shows the known part of the map, and all of `poses`.

    Attributes:
        block: How many cells a side make one pixel of its images.
        centre: The x and y of its middle.
        extent: Its longer side, in metres.
    """

    def __init__(self, planner: Planner, poses: Floats) -> None:
        self._grid, self._robot = planner.costmap.grid, planner.costmap.robot
        self.block = math.ceil(max(self._grid.width, self._grid.height) / _MAX_PIXELS_A_SIDE)
        self.figure = Figure(dpi=130, constrained_layout=True)
        self.axes = self.figure.add_subplot(xlabel="x (m)", ylabel="y (m)", facecolor="#e9ebee")
        self._low, self._high = self._corners(poses)
        width, height = self._high - self._low
        self.centre = (self._low + self._high) / 2
        self.extent = float(max(width, height))
        self.figure.set_size_inches(
            max(9 * width / self.extent + 0.8, 7.5), max(9 * height / self.extent + 1.3, 3)
        )
        self.draw_cells(palette()[shown_costs(planner, self.block)])

    def draw_cells(self, colours: NDArray[Any]) -> None:
        """An image over the whole map, with one colour for each block of cells."""
        grid = self._grid
        to_map_frame = Affine2D().scale(self.block * grid.resolution).rotate(grid.origin.yaw)
        self.axes.imshow(
            colours,
            origin="lower",
            extent=(0, colours.shape[1], 0, colours.shape[0]),
            transform=to_map_frame.translate(grid.origin.x, grid.origin.y) + self.axes.transData,
        )

    def draw_footprint(self, pose: Pose) -> Patch:
        """The robot's body, for the caller to colour."""
        robot = self._robot
        body = Circle((0, 0), robot.radius) if robot.footprint is None else Polygon(robot.footprint)
        placement = Affine2D().rotate(pose.yaw).translate(pose.x, pose.y)
        body.set(transform=placement + self.axes.transData)
        return self.axes.add_patch(body)

    def draw_robot(self, pose: Pose, colour: str) -> None:
        """Its body, and an arrow for its heading."""
        self.draw_footprint(pose).set(facecolor=colour + "55", edgecolor=colour, zorder=3)
        self.axes.plot(pose.x, pose.y, "o", color=colour, markersize=5)
        self.axes.annotate(
            "",
            xy=pose.compose(Pose(self._robot.radius + self.extent / 30, 0))[:2],
            xytext=pose[:2],
            annotation_clip=False,
            arrowprops={"arrowstyle": "-|>", "color": colour, "linewidth": 1.5, "shrinkA": 0},
        ).set_in_layout(False)

    def finish(self, title: str, legend: Sequence[Artist], font_size: int = 12) -> None:
        """Sets the view, the title, and a legend with those entries among the usual ones."""
        (left, bottom), (right, top) = self._low, self._high
        self.axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        set_user_text(self.axes.set_title("", fontsize=font_size), title)
        handles = [
            Line2D([], [], color=START, marker="o", linestyle="", label="start"),
            Line2D([], [], color=GOAL, marker="o", linestyle="", label="goal"),
            *legend,
            *(Patch(color="#" + bytes(rgb).hex(), label=name) for name, (_, rgb) in AREAS.items()),
        ]
        rows = math.ceil(len(handles) / _MOST_LEGEND_COLUMNS)
        extra_lines = title.count("\n") + rows - 1
        self.figure.set_figheight(self.figure.get_figheight() + 0.4 * extra_lines)
        self.axes.legend(
            handles=handles,
            ncol=math.ceil(len(handles) / rows),
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=3.6,
            frameon=False,
            columnspacing=0.9,
            handlelength=1.4,
        )

    def _corners(self, poses: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest x and y to show, with room for the robot at the edges."""
        centre, width, height = viewport_of(self._grid, poses)
        size = width, height
        margin = 0.01 * max(size) + self._robot.circumscribed_radius + self._grid.resolution / 2
        half = np.array(size) / 2 + margin
        return centre[:2] - half, centre[:2] + half
