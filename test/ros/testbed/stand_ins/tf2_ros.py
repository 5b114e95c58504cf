"""Stands in for tf2_ros on the test bed, which lacks it. A sourced ROS uses the real one.

It follows chains of frames over the real /tf and /tf_static topics, but only in the plane, and
takes the last transform before a given time where tf2 would interpolate.
"""

import cmath

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf2_msgs.msg import TFMessage


class TransformException(Exception):  # noqa: N818 (tf2's name)
    pass


class ExtrapolationException(TransformException):
    pass


class Buffer:
    def __init__(self, node=None):
        self._links = {}  # child frame: (parent frame, {nanoseconds, or 0 if static: transform})

    def add(self, message, static):
        for link in message.transforms:
            _, history = self._links.get(link.child_frame_id, (None, {}))
            stamp = 0 if static else Time.from_msg(link.header.stamp).nanoseconds
            history = {**history, stamp: link.transform}
            self._links[link.child_frame_id] = link.header.frame_id, history

    def lookup_transform(self, target_frame, source_frame, time):
        (target_root, down), (source_root, up) = map(self._chain, (target_frame, source_frame))
        if target_root != source_root:
            raise TransformException(f"{source_frame} is not joined to {target_frame}")
        latest = min((max(history) for history in down + up if 0 not in history), default=0)
        stamp = time.nanoseconds or latest
        target_at, target_turn = _in_root(down, stamp)
        source_at, source_turn = _in_root(up, stamp)
        at, half_turn = (source_at - target_at) / target_turn, cmath.sqrt(source_turn / target_turn)

        found = TransformStamped()
        found.header.stamp = Time(nanoseconds=stamp).to_msg()
        found.transform.translation.x, found.transform.translation.y = at.real, at.imag
        found.transform.rotation.w, found.transform.rotation.z = half_turn.real, half_turn.imag
        return found

    def _chain(self, frame):
        histories = []
        while frame in self._links:
            frame, history = self._links[frame]
            histories.append(history)
        return frame, histories


def _in_root(histories, stamp):
    at, turn = 0j, 1 + 0j
    for history in histories:
        if 0 not in history and not min(history) <= stamp <= max(history):
            raise ExtrapolationException(f"no data at {stamp}")
        link = history[max(time for time in history if time <= stamp)]
        link_turn = complex(link.rotation.w, link.rotation.z) ** 2
        at, turn = (
            complex(link.translation.x, link.translation.y) + link_turn * at,
            link_turn * turn,
        )
    return at, turn


class TransformListener:
    def __init__(self, buffer, node):
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "/tf", lambda tf: buffer.add(tf, False), 100)
        node.create_subscription(TFMessage, "/tf_static", lambda tf: buffer.add(tf, True), latched)
