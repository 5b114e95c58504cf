"""Draws the pictures of docs/hybrid.md."""

import math
from pathlib import Path

import numpy as np

from astar_planner import Costmap, GridMap, HybridAStar, Pose, Robot
from astar_planner.viz.plan_picture import draw_plan

DOCS = Path(__file__).parents[1] / "docs"
CELL = 0.05


def room(width: float, height: float, boxes: list[tuple[float, float, float, float]]) -> GridMap:
    """Walls all round, and boxes given as left, bottom, right and top in metres."""
    data = np.pad(
        np.zeros((round(height / CELL) - 2, round(width / CELL) - 2)), 1, constant_values=100
    )
    for box in boxes:
        left, bottom, right, top = (round(edge / CELL) for edge in box)
        data[bottom:top, left:right] = 100
    return GridMap(data, CELL)


def draw(name: str, planner: HybridAStar, start: Pose, goal: Pose, title: str) -> None:
    figure = draw_plan(planner, planner.plan(start, goal), goal, title)
    figure.savefig(DOCS / f"hybrid-{name}.png", dpi=80)


def main() -> None:
    cart = Robot(footprint=[(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)], padding=CELL)
    aisles = room(10, 4.5, [(0, 1.6, 3.5, 4.5), (4.7, 0, 5.2, 3.1), (7, 1.6, 10, 2.2)])
    planner = HybridAStar(Costmap(aisles, cart))
    draw("cart", planner, Pose(1, 0.82, math.pi), Pose(9, 0.8, 0), "A cart with default settings")

    footprint = [(1.0, 0.3), (-0.25, 0.3), (-0.25, -0.3), (1.0, -0.3)]
    street = room(8, 3, [(0, 0, 3.2, 0.85), (5.2, 0, 8, 0.85)])
    costmap = Costmap(street, Robot(footprint=footprint, padding=CELL), inflation_radius=0.4)
    planner = HybridAStar(costmap, turning_radius=1.0, allow_reverse=True, turn_in_place=False)
    draw("car", planner, Pose(0.8, 1.7, 0), Pose(3.8, 0.5, 0), "A car that may reverse")


if __name__ == "__main__":
    main()
