"""Watches ARA* improve its path until it is optimal, or its time is up."""

from astar_planner import ARAStar, Costmap, Plan, Pose, Robot, load_map
from astar_planner.cli.demo import DEMO_MAP


def show(plan: Plan) -> None:
    print(
        f"{1e3 * plan.seconds:6.1f} ms: cost {plan.cost:.2f}, at most {plan.bound:.3f} x the least"
    )


costmap = Costmap(load_map(DEMO_MAP), Robot(radius=0.27))
ARAStar(costmap, initial_weight=3, on_path=show).plan(Pose(6, 1), Pose(24, 8), timeout=1.0)
