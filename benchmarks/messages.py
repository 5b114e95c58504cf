"""From poses or costs to a published message, against the plain way. It needs ROS."""

import math

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from measuring import Row, best_time, print_table
from nav_msgs.msg import OccupancyGrid, Path
from std_msgs.msg import Header

from astar_planner import AStar, Costmap, GridMap, Pose, Robot
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions.grids import costmap_message, occupancy_from_costs
from astar_planner.ros.conversions.paths import path_message, serialized_path

HEADER = Header(frame_id="map")


def plain_path(poses: np.ndarray) -> Path:
    path = Path(header=HEADER)
    for x, y, yaw in poses.tolist():
        stamped = PoseStamped()
        stamped.header = HEADER
        position, orientation = stamped.pose.position, stamped.pose.orientation
        position.x, position.y = x, y
        orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        path.poses.append(stamped)
    return path


def plain_costmap(costmap: Costmap) -> OccupancyGrid:
    return OccupancyGrid(header=HEADER, data=occupancy_from_costs(costmap.costs).ravel().tolist())


def compare(work: str, plain, ours) -> Row:
    theirs, mine = best_time(plain, runs=9), best_time(ours, runs=9)
    return {
        "work": work,
        "plain ms": f"{theirs:.2f}",
        "our ms": f"{mine:.3f}",
        "share": f"{mine / theirs:.3f}",
    }


def main() -> None:
    boxes = np.random.default_rng(0).random((100, 100)) < 0.05
    boxes[[10, 40], [10, 50]] = False
    costmap = Costmap(GridMap(np.kron(boxes, np.ones((20, 20), bool))), Robot(0.22))
    planner, trip = AStar(costmap), (Pose(10.5, 10.5), Pose(50.5, 40.5))
    poses = planner.plan(*trip).poses
    rclpy.init()
    node = rclpy.create_node("benchmark")
    plan = node.create_publisher(Path, "plan", TRANSIENT_LOCAL).publish
    grid = node.create_publisher(OccupancyGrid, "costmap", TRANSIENT_LOCAL).publish
    rows = [
        compare(
            f"Building and publishing a 50 m path ({len(poses):,} poses)",
            lambda: plan(plain_path(poses)),
            lambda: plan(serialized_path(poses, HEADER)),
        ),
        compare(
            "The same, with the search",
            lambda: plan(plain_path(planner.plan(*trip).poses)),
            lambda: plan(serialized_path(planner.plan(*trip).poses, HEADER)),
        ),
        compare(
            "Building it for an action's result",
            lambda: plain_path(poses),
            lambda: path_message(poses, HEADER),
        ),
        compare(
            "Building and publishing a 2000 x 2000 costmap",
            lambda: grid(plain_costmap(costmap)),
            lambda: grid(costmap_message(costmap.field, HEADER)),
        ),
    ]
    print_table("Messages", rows)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
