"""`cmd_vel`, whose type differs from robot to robot."""

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from std_msgs.msg import Header

from astar_planner.geometry import Velocity

TOPIC = "cmd_vel"


def message_type(is_stamped: bool) -> type:
    """The type that `enable_stamped_cmd_vel` chooses."""
    kind: type = TwistStamped if is_stamped else Twist
    return kind


def velocity_message(velocity: Velocity, header: Header | None) -> Twist | TwistStamped:
    """A TwistStamped if there is a header, else a Twist."""
    linear, angular = map(float, velocity)
    twist = Twist(linear=Vector3(x=linear), angular=Vector3(z=angular))
    return twist if header is None else TwistStamped(header=header, twist=twist)


def velocity_from(message: Twist | TwistStamped) -> Velocity:
    """The velocity in a message of either type."""
    twist = getattr(message, "twist", message)
    return Velocity(twist.linear.x, twist.angular.z)
