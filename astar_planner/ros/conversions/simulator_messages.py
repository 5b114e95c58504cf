"""What the built-in robot publishes."""

import array
import math
from collections.abc import Iterable

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.geometry import Pose
from astar_planner.ros.conversions.poses import DEFAULT_FRAME, pose_message
from astar_planner.ros.conversions.velocity_topic import velocity_message
from astar_planner.sim.scene import Disc
from astar_planner.sim.simulated_robot import SimulatedRobot

ODOM, BASE = "odom", "base_link"
_PURPLE = ColorRGBA(r=0.55, g=0.27, b=0.68, a=1.0)


def transforms_message(stamp: Time, *links: tuple[str, str, Pose]) -> TFMessage:
    """Each link is a parent frame, a child frame, and the child's pose."""
    message = TFMessage()
    for parent, child, pose in links:
        link = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
        link.transform.translation = Vector3(x=float(pose.x), y=float(pose.y))
        link.transform.rotation = pose_message(*map(float, pose)).orientation
        message.transforms.append(link)
    return message


def odometry_message(robot: SimulatedRobot, stamp: Time) -> Odometry:
    """The robot's true pose and velocity, without drift."""
    message = Odometry(header=Header(stamp=stamp, frame_id=ODOM), child_frame_id=BASE)
    message.pose.pose = pose_message(*robot.pose)
    message.twist.twist = velocity_message(robot.velocity, None)
    return message


def scan_message(robot: SimulatedRobot, stamp: Time) -> LaserScan:
    """A new scan."""
    lidar = robot.preset.lidar
    return LaserScan(
        header=Header(stamp=stamp, frame_id=lidar.frame),
        angle_max=float(robot.angles[-1]),
        angle_increment=math.tau / lidar.beams,
        scan_time=lidar.period,
        range_min=lidar.range_min,
        range_max=lidar.range_max,
        ranges=array.array("f", robot.scan().tolist()),
    )


def markers_message(discs: Iterable[Disc], stamp: Time) -> MarkerArray:
    """The obstacles as cylinders, which replace all earlier markers."""
    header = Header(stamp=stamp, frame_id=DEFAULT_FRAME)
    cylinders = [
        Marker(
            header=header,
            id=number,
            type=Marker.CYLINDER,
            pose=pose_message(disc.centre.real, disc.centre.imag, 0.0),
            scale=Vector3(x=2 * disc.radius, y=2 * disc.radius, z=0.1),
            color=_PURPLE,
        )
        for number, disc in enumerate(discs, start=1)
    ]
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *cylinders])
