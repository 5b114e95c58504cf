"""The follower gets each path once, whatever the durability of its publisher."""

import time

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import pytest
import rclpy
from harness import TRANSIENT_LOCAL, header
from nav_msgs.msg import Path

from astar_planner.ros.standalone.plan_subscription import PlanSubscription


@pytest.mark.parametrize(
    ("qos", "subscriptions", "expected"),
    [(TRANSIENT_LOCAL, 2, ["old", "a", "a", "b"]), (10, 1, ["a", "a", "b"])],
    ids=["transient_local", "volatile"],
)
def test_each_path_is_received_once_and_so_is_a_repeated_one(qos, subscriptions, expected):
    if not rclpy.ok():
        rclpy.init()
    node, frames = rclpy.create_node("follower", namespace=f"/plans{subscriptions}"), []

    def spin_until(condition):
        deadline = time.monotonic() + harness.PATIENCE
        while not condition():
            assert time.monotonic() < deadline, frames
            rclpy.spin_once(node, timeout_sec=0.02)
        for _ in range(10):  # for a second copy to come
            rclpy.spin_once(node, timeout_sec=0.02)

    publisher = node.create_publisher(Path, "plan", qos)
    publisher.publish(Path(header=header("old")))
    PlanSubscription(node, lambda path: frames.append(path.header.frame_id))
    spin_until(lambda: publisher.get_subscription_count() >= subscriptions)
    # The publisher can see a subscription before that has its history, which a new path replaces.
    spin_until(lambda: frames or "old" not in expected)
    for frame in "aab":
        count = len(frames)
        publisher.publish(Path(header=header(frame)))
        spin_until(lambda count=count: len(frames) > count)
    node.destroy_node()
    assert frames == expected
