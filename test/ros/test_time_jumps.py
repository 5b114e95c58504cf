"""TF and map patches when time goes back. The soak does the same to the nodes."""

import time
from contextlib import suppress

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import pytest
import rclpy
from harness import header, map_message, patch_message, transform_message
from nav2_client import floor
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from astar_planner.errors import TransformError
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.costmap import map_buffer


class Listening:
    """`Frames` in this process, on the system's clock."""

    def __init__(self):
        if not rclpy.ok():
            rclpy.init()
        self.node = rclpy.create_node("frames", cli_args=["--ros-args", "-r", "/tf:=/frames/tf"])
        self.frames, self.executor = Frames(self.node), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self._publisher = self.node.create_publisher(TFMessage, "/tf", 100)
        time.sleep(1)  # for the two to match

    def send(self, *links):
        """Each is the robot's x, and a stamp. They go in one message."""
        messages = [transform_message("map", "base_link", (x, 0, 0), stamp) for x, stamp in links]
        self._publisher.publish(TFMessage(transforms=[each.transforms[0] for each in messages]))
        assert self._publisher.wait_for_all_acked(Duration(seconds=harness.PATIENCE))

    def spin(self):
        for _ in range(10):
            self.executor.spin_once(timeout_sec=0.02)
        self.frames.catch_up()  # as each node does by itself

    def x(self, max_age=0.0):
        return self.frames.robot_pose("map", "base_link", max_age, "max_pose_age").x


@pytest.fixture
def tf():
    listening = Listening()
    yield listening
    listening.executor.shutdown()
    listening.node.destroy_node()


def test_the_pose_ages_and_comes_back_after_a_step_back_of_the_system_clock(tf):
    tf.send((1, time.time() + 3600))  # as all looks that came before such a step
    tf.spin()
    time.sleep(1)
    with pytest.raises(TransformError, match="older than max_pose_age"):
        tf.x(max_age=0.9)
    assert tf.x(max_age=harness.PATIENCE) == 1
    tf.send((2, time.time()))
    tf.spin()
    assert tf.x(max_age=harness.PATIENCE) == 2


def test_a_delayed_transform_drops_nothing(tf):
    tf.send((1, 100), (2, 105), (3, 102))
    tf.spin()
    assert tf.x() == 2
    assert tf.frames.lookup_matrix("base_link", "map", Time(seconds=100))[0, 3] == 1


def test_all_that_waits_on_tf_is_taken_in_one_turn(tf):
    for step in range(1, 21):
        tf.send((step, 100 + step / 100))
    seen = []
    for _ in range(10):
        tf.executor.spin_once(timeout_sec=0.02)
        with suppress(TransformError):
            seen.append(tf.x())
    assert seen[0] == 20


@pytest.mark.parametrize("whose", ["node's", "publisher's"])
def test_patches_count_again_after_a_clock_has_gone_back(monkeypatch, whose):
    clock = [500 * 10**9]
    maps, message = map_buffer.MapBuffer(lambda: clock[0]), map_message(floor(1, 1))
    message.header = header(seconds=500)
    maps.receive_map(message)
    with pytest.raises(ValueError, match="older than the map's"):
        maps.receive_patch(patch_message(1, 1, [[100]], seconds=499))

    if whose == "node's":
        clock[0] = 2 * 10**9
    else:
        monkeypatch.setattr(map_buffer, "_OVERTAKING_SECONDS", 0.0)
    maps.receive_patch(patch_message(2, 2, [[100]], seconds=2))
    assert maps.take(whole=True).grid.data.nonzero() == ([2], [2])
