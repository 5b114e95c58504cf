"""Our two quick ways to a Path, against rclpy's own reading of the wire."""

import math

import harness  # noqa: F401 (skips this file where there is no ROS)
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from astar_planner.ros.conversions.paths import path_message, serialized_path


@pytest.mark.parametrize("frame", [*("m" * length for length in range(9)), "robot_1/carte_é"])
def test_a_path_arrives_as_one_built_the_plain_way(frame):
    header = Header(stamp=Time(sec=1_800_000_000, nanosec=999_999_999), frame_id=frame)
    for count in (0, 1, 2, 5):
        # Only 0 and pi, as NumPy's sine and the library's may differ in the last bit elsewhere.
        poses = np.array([(0.1 * i, -3.0 - i, 0.0 if i % 2 else math.pi) for i in range(count)])
        poses = poses.reshape(-1, 3)
        expected = Path(header=header)
        for x, y, yaw in poses.tolist():
            turn = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
            pose = Pose(position=Point(x=x, y=y), orientation=turn)
            expected.poses.append(PoseStamped(header=header, pose=pose))
        assert deserialize_message(serialized_path(poses, header), Path) == expected
        assert deserialize_message(serialize_message(path_message(poses, header)), Path) == expected
