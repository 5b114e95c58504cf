"""Warns of a sensor that has stopped, as the planner goes on without seeing new obstacles."""

from collections.abc import Mapping
from dataclasses import dataclass

from rclpy.node import Node

from astar_planner.ros.common.diagnostics import WARN, Diagnostics
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.timers import repeat

_MISSED_READINGS = 3
# In seconds. The upper limit is for an interval that was an outage, or a jump of the clock.
_LEAST_TIMEOUT, _MAX_TIMEOUT = 5.0, 10.0


@dataclass
class _SensorActivity:
    topic: str
    received_at: float = 0.0  # 0 until a reading has come, on a clock that has started
    interval: float = 0.0  # between the last two readings
    has_stopped: bool = False


class SensorWatchdog:
    """Runs on ROS time, so a slow or paused simulation raises no warning.

    Nor does a source that has never sent: `scan` is on by default, also where there is no lidar.
    """

    def __init__(self, node: Node, diagnostics: Diagnostics) -> None:
        self._node, self._diagnostics = node, diagnostics
        self._sensors: dict[str, _SensorActivity] = {}
        self._timer = repeat(node, 1.0, self._check)

    def configure(self, topics: Mapping[str, str]) -> None:
        """Sets each source's topic, by the source's name."""
        for name, sensor in list(self._sensors.items()):
            if topics.get(name) != sensor.topic:
                del self._sensors[name]
                self._diagnostics.report_recovery(
                    _part(name), f"The topic '{sensor.topic}' is no longer read"
                )
        for name, topic in topics.items():
            self._sensors.setdefault(name, _SensorActivity(topic))

    def note_reading(self, name: str) -> None:
        """Records that a reading of that source has come."""
        sensor, now = self._sensors[name], self._now()
        sensor.interval, sensor.received_at = now - (sensor.received_at or now), now
        if sensor.has_stopped:
            sensor.has_stopped = False
            self._diagnostics.report_recovery(
                _part(name), f"Readings come on the topic '{sensor.topic}' again"
            )

    def close(self) -> None:
        """Ends its timer and its warnings."""
        self.configure({})
        self._node.destroy_timer(self._timer)

    def _check(self) -> None:
        now = self._now()
        for name, sensor in self._sensors.items():
            sensor.received_at = min(sensor.received_at, now)  # the clock may have gone back
            timeout = min(max(_MISSED_READINGS * sensor.interval, _LEAST_TIMEOUT), _MAX_TIMEOUT)
            if sensor.received_at and now - sensor.received_at > timeout:
                sensor.has_stopped = True
                text = (
                    f"No reading has come on the topic '{sensor.topic}' for over {timeout:.0f} s, "
                    "so new obstacles are not seen"
                )
                self._diagnostics.report(WARN, text, part=_part(name))

    def _now(self) -> float:
        return float(ros_time(self._node).nanoseconds / 1e9)


def _part(name: str) -> str:
    return f"{name} timeout"
