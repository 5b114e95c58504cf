"""Stands in for tf2_ros on the test bed, which lacks it. A sourced ROS uses the real one.

It follows chains of frames. As tf2 does, it interpolates between stamps, keeps ten seconds of
each link, ignores what is older, and forgets all but the static links when /clock goes back.
"""

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rclpy.time import Time

CACHE_NANOSECONDS = 10 * 10**9


class TransformException(Exception):  # noqa: N818 (tf2's name)
    pass


class ExtrapolationException(TransformException):
    pass


class Buffer:
    def __init__(self, node=None):
        self._links = {}  # child frame: (parent frame, {nanoseconds, or 0 if static: transform})
        if node:
            back = JumpThreshold(
                min_forward=None, min_backward=Duration(seconds=-1), on_clock_change=True
            )
            self._jumps = node.get_clock().create_jump_callback(
                back, post_callback=lambda _: self.clear()
            )

    def set_transform(self, link, authority):
        _, history = self._links.get(link.child_frame_id, (None, {}))
        history = {Time.from_msg(link.header.stamp).nanoseconds: link.transform, **history}
        oldest = max(history) - CACHE_NANOSECONDS
        history = {stamp: kept for stamp, kept in history.items() if stamp >= oldest}
        self._links[link.child_frame_id] = link.header.frame_id, history

    def set_transform_static(self, link, authority):
        self._links[link.child_frame_id] = link.header.frame_id, {0: link.transform}

    def clear(self):
        self._links = {child: link for child, link in self._links.items() if 0 in link[1]}

    def lookup_transform(self, target_frame, source_frame, time):
        (target_root, down), (source_root, up) = map(self._chain, (target_frame, source_frame))
        if target_root != source_root:
            raise TransformException(f"{source_frame} is not joined to {target_frame}")
        latest = min((max(history) for history in down + up if 0 not in history), default=0)
        stamp = time.nanoseconds or latest
        target_at, target_turn = _in_root(down, stamp)
        source_at, source_turn = _in_root(up, stamp)
        back = target_turn * (-1, -1, -1, 1)

        found = TransformStamped()
        found.header.stamp = Time(nanoseconds=stamp).to_msg()
        at, turn = found.transform.translation, found.transform.rotation
        at.x, at.y, at.z = _rotated(source_at - target_at, back).tolist()
        turn.x, turn.y, turn.z, turn.w = _product(back, source_turn).tolist()
        return found

    def _chain(self, frame):
        links, histories = self._links, []
        while frame in links:
            frame, history = links[frame]
            histories.append(history)
        return frame, histories


def _in_root(histories, stamp):
    at, turn = np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0])
    for history in histories:
        if 0 not in history and not min(history) <= stamp <= max(history):
            raise ExtrapolationException(f"no data at {stamp}")
        shift, link_turn = _interpolated(history, stamp)
        at = _rotated(at, link_turn) + shift
        turn = _product(link_turn, turn)
    return at, turn


def _interpolated(history, stamp):
    before = max(time for time in history if time <= stamp)
    after = min((time for time in history if time >= stamp), default=before)
    shift, turn = _as_arrays(history[before])
    if after == before:
        return shift, turn
    next_shift, next_turn = _as_arrays(history[after])
    share, cosine = (stamp - before) / (after - before), turn @ next_turn
    shares = np.array([1 - share, share])
    weights = shares * np.sinc(shares * np.arccos(min(abs(cosine), 1)) / np.pi)  # slerp
    turn = weights[0] * turn + np.copysign(weights[1], cosine) * next_turn
    return shift + share * (next_shift - shift), turn / np.linalg.norm(turn)


def _as_arrays(link):
    at, q = link.translation, link.rotation
    return np.array([at.x, at.y, at.z]), np.array([q.x, q.y, q.z, q.w])


def _product(p, q):
    (a, b, c, d), (x, y, z, w) = p, q
    return np.array([(d, -c, b, a), (c, d, -a, b), (-b, a, d, c), (-a, -b, -c, d)]) @ (x, y, z, w)


def _rotated(vector, turn):
    return _product(_product(turn, (*vector, 0.0)), turn * (-1, -1, -1, 1))[:3]
