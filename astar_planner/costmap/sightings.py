"""From a lidar's ranges or a cloud's points to what they say about the floor plan."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.costmap.robot import Robot
from astar_planner.geometry import Floats, Pose
from astar_planner.settings import Rule, SettingGroup, setting

MAX_RANGE = 1e6
_RANGE = Rule("A limit of a lidar's range", float, limits=(0, math.inf), unit="m")
_LEVEL = math.cos(math.radians(5))  # a lidar that tilts more may be seeing the floor
_RAY_SPACING = 0.02  # metres between the ends of the rays that are traced for a cloud
_NOWHERE = np.empty((0, 2))


@dataclass(frozen=True)
class Sensor(SettingGroup):
    """How far one sensor is trusted. The names are those of Nav2's obstacle layer."""

    marking: bool = setting(True, "Mark obstacles where its rays end")
    clearing: bool = setting(True, "Clear old marks and unknown cells along its rays")
    obstacle_min_range: float = setting(
        0.0, "Nearest return that is marked", limits=(0, MAX_RANGE), unit="m"
    )
    obstacle_max_range: float = setting(
        2.5, "Furthest return that is marked", limits=(0, MAX_RANGE), unit="m"
    )
    raytrace_min_range: float = setting(
        0.0, "Distance at which rays begin to clear", limits=(0, MAX_RANGE), unit="m"
    )
    raytrace_max_range: float = setting(
        3.0, "Distance at which rays stop clearing", limits=(0, MAX_RANGE), unit="m"
    )
    min_obstacle_height: float = setting(
        0.05, "Lowest point of a cloud or a tilted lidar to mark", limits=(-1e4, 1e4), unit="m"
    )
    max_obstacle_height: float = setting(
        2.0, "Highest point of a cloud or a tilted lidar to mark", limits=(-1e4, 1e4), unit="m"
    )
    inf_is_valid: bool = setting(True, "Let a beam with no return clear, as REP 117 has it")

    def __post_init__(self) -> None:
        super().__post_init__()
        for low in ("obstacle_min_range", "raytrace_min_range", "min_obstacle_height"):
            high = low.replace("min", "max")
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} must not be above {high}")


TRUSTED_AT_ANY_RANGE = Sensor(obstacle_max_range=MAX_RANGE, raytrace_max_range=MAX_RANGE)


@dataclass(frozen=True, eq=False)
class Sighting:
    """One reading, seen from above. Each array is (N, 2): x and y in the map frame.

    Attributes:
        clear_from, clear_to: The ends of the lines that were seen to be empty.
        returns: Where something was seen. No line clears these, even one that passes close by.
        obstacles: The returns to mark.
        in_depth: Whether the sensor sees above and below a lidar's plane, and clears what it
            marks. A level lidar, which looks over a low pallet, leaves such marks alone.
    """

    clear_from: Floats
    clear_to: Floats
    returns: Floats
    obstacles: Floats
    in_depth: bool

    def without_body(self, robot: Robot, pose: Pose) -> "Sighting":
        """Without the returns from the robot itself."""
        outside = ~robot.covers(pose, self.obstacles)
        return dataclasses.replace(self, obstacles=self.obstacles[outside])

    def without_rays(self) -> "Sighting":
        """Only its marks."""
        return dataclasses.replace(self, clear_from=_NOWHERE, clear_to=_NOWHERE, returns=_NOWHERE)


def scan_sighting(
    placement: Floats,
    angles: ArrayLike,
    ranges: ArrayLike,
    range_min: float,
    range_max: float,
    sensor: Sensor,
) -> Sighting:
    """A lidar's scan, from the 4 x 4 `placement` in the map frame, upside down or not.

    As in REP 117, +inf is a beam that met nothing; so is `range_max` or more. NaN, -inf, zero and
    anything under `range_min` say nothing.
    """
    range_min = _RANGE.check("range_min", range_min)
    range_max = min(_RANGE.check("range_max", range_max), MAX_RANGE)
    if range_max <= range_min:
        raise ValueError(f"range_max must be above range_min, got {range_max:g} and {range_min:g}")
    bearings, distances = _beams(angles, ranges)
    usable = (distances >= range_min) & (distances > 0)
    if not sensor.inf_is_valid:
        usable &= distances < range_max
    bearings, distances = bearings[usable], np.minimum(distances[usable], range_max)
    beams = np.column_stack([distances * np.cos(bearings), distances * np.sin(bearings)])
    offsets = beams @ placement[:3, :2].T
    is_level = abs(placement[2, 2]) > _LEVEL
    return _sighting(placement[:3, 3], offsets, distances < range_max, sensor, is_level)


def cloud_sighting(origin: Floats, points: Floats, sensor: Sensor) -> Sighting:
    """A cloud of finite `points`, (N, 3), seen from `origin`. Both are in the map frame."""
    sighting = _sighting(origin, points - origin, np.ones(len(points), bool), sensor, False)
    # A depth camera has hundreds of rays for each cell, and one will do.
    ends = np.floor((sighting.clear_to - origin[:2]) / _RAY_SPACING).astype(np.int64)
    _, distinct = np.unique((ends[:, 0] << 32) + ends[:, 1], return_index=True)
    return dataclasses.replace(
        sighting, clear_from=sighting.clear_from[distinct], clear_to=sighting.clear_to[distinct]
    )


def _beams(angles: ArrayLike, ranges: ArrayLike) -> tuple[Floats, Floats]:
    try:
        bearings, distances = np.asarray(angles, np.float64), np.asarray(ranges, np.float64)
    except (TypeError, ValueError):
        raise ValueError("angles and ranges must be lists of numbers") from None
    if bearings.ndim != 1 or bearings.shape != distances.shape:
        raise ValueError(
            f"angles and ranges must be lists of one length, got {bearings.shape} "
            f"and {distances.shape}"
        )
    if not np.isfinite(bearings).all():
        raise ValueError("angles must be finite")
    return bearings, distances


def _sighting(
    origin: Floats, offsets: Floats, returned: NDArray[np.bool_], sensor: Sensor, is_level: bool
) -> Sighting:
    if not is_level:
        # A ray to the floor has crossed the height band. One to the ceiling shows nothing.
        heights = origin[2] + offsets[:, 2]
        below_ceiling = heights <= sensor.max_obstacle_height
        returned = (returned & (heights >= sensor.min_obstacle_height))[below_ceiling]
        offsets = offsets[below_ceiling]
    centre, offsets = origin[:2], offsets[:, :2]
    lengths = np.hypot(offsets[:, 0], offsets[:, 1])

    marked = (lengths >= sensor.obstacle_min_range) & (lengths <= sensor.obstacle_max_range)
    traced = (lengths > sensor.raytrace_min_range) & sensor.clearing
    rays, ray_lengths = offsets[traced], lengths[traced, None]
    return Sighting(
        clear_from=centre + rays * (sensor.raytrace_min_range / ray_lengths),
        clear_to=centre + rays * np.minimum(sensor.raytrace_max_range / ray_lengths, 1),
        returns=centre + offsets[returned],
        obstacles=centre + offsets[returned & marked & sensor.marking],
        in_depth=sensor.clearing and not is_level,
    )
