"""Gives one query to each planner on the grid."""

from astar_planner import Costmap, Pose, Robot, load_map, make_planner
from astar_planner.cli.demo import DEMO_MAP

costmap = Costmap(load_map(DEMO_MAP), Robot(radius=0.27))
for name in (
    "dijkstra",
    "astar",
    "bidirectional",
    "jps",
    "theta",
    "ara",
    "hierarchical",
    "dstar_lite",
):
    plan = make_planner(name, costmap, cost_weight=0).plan(Pose(6, 1), Pose(24, 8))
    print(f"{name:14} {plan.cost:6.2f} m {plan.expanded:8,} expansions")
