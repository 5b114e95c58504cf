"""The follower's lidar: the latest scan that TF can transform, unless that is too old."""

from collections import deque
from contextlib import suppress

from rclpy.time import Time
from sensor_msgs.msg import LaserScan

from astar_planner.errors import TransformError
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.conversions.poses import frame_of
from astar_planner.ros.conversions.sensor_data import lidar_scan_from


class NoUsableScanError(Exception):
    """No recent scan can be used, so the robot must not move."""


class ScanBuffer:
    """Keeps a few scans, as TF may lag behind the newest."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._scans: deque[tuple[float, LaserScan]] = deque(maxlen=20)
        self._transformed: tuple[LaserScan, str, LidarScan] | None = None

    def receive(self, scan: LaserScan) -> None:
        """Keeps a scan."""
        self._scans.appendleft((self._frames.seconds(), scan))

    def obstacles(self, frame: str, odom_frame: str, timeout: float) -> LidarScan:
        """The scan in `frame`.

        Raises:
            NoUsableScanError: No scan of the last `timeout` seconds is of use.
        """
        now = self._frames.seconds()
        reason = f"no scan has come in the last {timeout:g} s (scan_timeout)"
        for arrived, scan in self._scans:
            stamp = Time.from_msg(scan.header.stamp)
            if abs(now - arrived) > timeout:
                break
            if stamp.nanoseconds and self._frames.now() - stamp.nanoseconds > 1e9 * timeout:
                reason = "the scans' stamps are older than scan_timeout; is use_sim_time wrong?"
                break
            try:
                with suppress(TransformError):
                    # Through the odom frame, so that a localisation jump does not shift them.
                    to_frame = self._frames.lookup_matrix(odom_frame, frame)
                    return self._scan_in(scan, odom_frame, stamp).transformed(to_frame)
                return self._scan_in(scan, frame, stamp)
            except (TransformError, ValueError) as error:
                reason = f"the scans are of no use: {error}"
        raise NoUsableScanError(reason)

    def _scan_in(self, scan: LaserScan, frame: str, stamp: Time) -> LidarScan:
        if not (
            self._transformed and self._transformed[0] is scan and self._transformed[1] == frame
        ):
            transform = self._frames.lookup_matrix(frame_of(scan.header), frame, stamp)
            now = self._frames.now() / 1e9
            self._transformed = scan, frame, lidar_scan_from(scan, transform, now)
        return self._transformed[2]
