"""The textbook case: four neighbours, two blocked cells, and six steps from corner to corner."""

import numpy as np

from astar_planner import AStar, Costmap, GridMap, Robot

data = np.zeros((4, 4), int)
data[1, 1] = data[2, 1] = 100  # [row, column], so the cells (1, 1) and (1, 2)
grid = GridMap(data, resolution=1.0)
planner = AStar(Costmap(grid, Robot(radius=0)), cost_weight=0, smooth=False, connectivity=4)
plan = planner.plan(grid.centre_of((0, 0)), grid.centre_of((3, 3)))

assert plan.cost == 6
print(" -> ".join(str(grid.cell_at(x, y)) for x, y, _ in plan.poses))
