"""Plans across the demo warehouse for a round robot, and checks the path."""

from astar_planner import AStar, Costmap, Pose, Robot, load_map
from astar_planner.cli.demo import DEMO_MAP

costmap = Costmap(load_map(DEMO_MAP), Robot(radius=0.22))
plan = AStar(costmap).plan(Pose(6, 1, 0), Pose(24, 8, 1.57))

assert costmap.is_path_valid(plan.poses)
print(f"{plan.length:.1f} m through {len(plan.poses)} poses, in {1e3 * plan.seconds:.1f} ms")
