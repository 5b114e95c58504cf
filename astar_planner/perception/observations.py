"""From a lidar's ranges or a cloud's points to what they say about the floor plan."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.geometry import Floats, Pose
from astar_planner.perception import _beams
from astar_planner.perception.beams import (
    LEVEL,
    MAX_RANGE,
    NOISE,
    WIDEST_WEDGE,
    checked_beams,
    median_filtered,
    too_close_bearings,
)
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.robot import Robot
from astar_planner.settings import Rule, SettingGroup, setting

LAYERS = 3
_NEAR_RANGE, _NEAR_RAY_RANGE = 2.5, 3.0  # metres; what "auto" marks and raytraces at the least
_RANGE = Rule("A limit of a lidar's range", float, limits=(0, math.inf), unit="m")
_SECTORS = 360  # of bearing, into which a cloud is divided
_OUTWARDS = np.arange(1, 11) * 0.01  # metres
_NO_LINES = np.empty((0, 2, 2))


@dataclass(frozen=True)
class SensorSettings(SettingGroup):
    """How far one sensor is trusted. Most names are those of Nav2's obstacle layer."""

    marking: bool = setting(True, "Mark obstacles where its rays end")
    clearing: bool = setting(True, "Clear sensed obstacles and unknown cells along its rays")
    obstacle_min_range: float = setting(
        0.0, "Nearest return that is marked", limits=(0, MAX_RANGE), unit="m"
    )
    obstacle_max_range: float | Literal["auto"] = setting(
        "auto",
        "Furthest return that is marked; auto is 2.5 m or, for a lidar, 3.5 s of driving if more",
        kind=float,
        limits=(0, MAX_RANGE),
        unit="m",
        words=("auto",),
    )
    raytrace_min_range: float = setting(
        0.0, "Distance at which rays begin to clear", limits=(0, MAX_RANGE), unit="m"
    )
    raytrace_max_range: float | Literal["auto"] = setting(
        "auto",
        "Distance at which rays stop clearing; auto is 3 m, and a lidar also clears sensed "
        "obstacles as far as it sees",
        kind=float,
        limits=(0, MAX_RANGE),
        unit="m",
        words=("auto",),
    )
    min_obstacle_height: float = setting(
        0.05, "Lowest point of a cloud or a tilted lidar to mark", limits=(-1e4, 1e4), unit="m"
    )
    max_obstacle_height: float = setting(
        2.0, "Highest point of a cloud or a tilted lidar to mark", limits=(-1e4, 1e4), unit="m"
    )
    wall_tolerance: float = setting(
        NOISE,
        "A return this near a mapped wall is taken for that wall, and is not marked",
        limits=(0, 1),
        unit="m",
    )
    layer: int = setting(
        0,
        "Its obstacle layer; a sensor clears only obstacles in its own layer",
        limits=(0, LAYERS - 1),
    )
    inf_is_valid: bool = setting(True, "Let a beam of infinite range clear cells, as in REP 117")

    def __post_init__(self) -> None:
        super().__post_init__()
        for low, high in (
            ("obstacle_min_range", self.marking_range),
            ("raytrace_min_range", self.ray_range),
            ("min_obstacle_height", self.max_obstacle_height),
        ):
            if getattr(self, low) > high:
                raise ValueError(f"{low} must not be above {low.replace('min', 'max')}")

    @property
    def marking_range(self) -> float:
        """`obstacle_max_range`, as far as an `Observation` by itself goes."""
        return _NEAR_RANGE if self.obstacle_max_range == "auto" else self.obstacle_max_range

    @property
    def ray_range(self) -> float:
        """Likewise `raytrace_max_range`."""
        return _NEAR_RAY_RANGE if self.raytrace_max_range == "auto" else self.raytrace_max_range


TRUSTED_AT_ANY_RANGE = SensorSettings(
    obstacle_max_range=MAX_RANGE, raytrace_max_range=MAX_RANGE, wall_tolerance=0
)


@dataclass(frozen=True, eq=False)
class Observation:
    """One reading, seen from above. Points are x and y in the map frame, and a line is two.

    Attributes:
        rays: Lines that were seen to be empty.
        surfaces: Lines where something was seen. A ray that grazes one must not clear it.
        far_surfaces: Those too far off to be marked again, which rays must keep further from.
        fan: The sensor's position, then where its beams end, in order of bearing. A cell on the
            fan's boundary was seen only in part, so its obstacle may still be there.
        obstacles: Points to mark.
        is_3d: Whether the sensor sees above and below a lidar's plane, and clears what it
            marks. A lidar can look over a low pallet, so it does not clear such obstacles.
        wall_tolerance: As in `SensorSettings`. It keeps noise from thickening walls.
        layer: As in `SensorSettings`.
        too_close: Those of the obstacles that stand for beams of -inf, at the lidar's least range.
        vacated: Points that were marked for an object which has proved to be moving.
        sight: The scan, if it clears the sensed obstacles that it sees through beyond its rays.
    """

    rays: Floats
    surfaces: Floats
    far_surfaces: Floats
    fan: Floats
    obstacles: Floats
    is_3d: bool
    wall_tolerance: float
    layer: int = 0
    too_close: Floats = dataclasses.field(default_factory=lambda: np.empty((0, 2)))
    vacated: Floats = dataclasses.field(default_factory=lambda: np.empty((0, 2)))
    sight: LidarScan | None = None

    def without_body(self, robot: Robot, pose: Pose) -> "Observation":
        """Without the returns from the robot itself."""
        outside = ~robot.covers(pose, self.obstacles)
        beside = self._beside_body(robot, pose, self.too_close)
        return dataclasses.replace(self, obstacles=np.vstack([self.obstacles[outside], beside]))

    def without_rays(self) -> "Observation":
        """Only its obstacles, so that it clears nothing."""
        return dataclasses.replace(
            self,
            rays=_NO_LINES,
            surfaces=_NO_LINES,
            far_surfaces=_NO_LINES,
            fan=self.fan[:1],
            vacated=self.vacated[:0],
            sight=None,
        )

    def _beside_body(self, robot: Robot, pose: Pose, points: Floats) -> Floats:
        """Moves those within the footprint along their beams to its edge, as it is often too large.

        If one lies deep within it, the lidar is looking at the robot itself, and there are none.
        """
        if not len(points) or not len(points := points[robot.covers(pose, points)]):
            return points
        beams = points - self.fan[0]
        tried = points[:, None] + (beams / _lengths(beams)[:, None])[:, None] * _OUTWARDS[:, None]
        is_outside = ~robot.covers(pose, tried.reshape(-1, 2)).reshape(len(points), -1)
        if not is_outside.any(axis=1).all():
            return points[:0]
        moved: Floats = tried[np.arange(len(points)), is_outside.argmax(axis=1)]
        return moved


def scan_observation(
    placement: Floats,
    angles: ArrayLike,
    ranges: ArrayLike,
    range_min: float,
    range_max: float,
    sensor: SensorSettings,
    cell_size: float,
) -> Observation:
    """A lidar's scan, from the 4 x 4 `placement` in the map frame, upside down or not.

    As in REP 117, +inf is a beam that met nothing; so is `range_max` or more. -inf is an obstacle
    nearer than `range_min`. NaN, zero and any other range under `range_min` say nothing.
    """
    range_min = _RANGE.check("range_min", range_min)
    range_max = min(_RANGE.check("range_max", range_max), MAX_RANGE)
    if range_max <= range_min:
        raise ValueError(f"range_max must be above range_min, got {range_max:g} and {range_min:g}")
    bearings, distances = checked_beams(angles, ranges)
    too_close = too_close_bearings(bearings, distances) if range_min else bearings[:0]
    usable = (distances >= range_min) & (distances > 0)
    if not sensor.inf_is_valid:
        usable &= distances < range_max
    returned = usable & (distances < range_max)
    distances = np.where(usable, np.minimum(distances, range_max), 0)
    distances = median_filtered(bearings, distances, sensor.wall_tolerance)

    ray_ends = _beams.ray_ends(
        bearings, distances, placement, WIDEST_WEDGE, sensor.ray_range, cell_size
    )
    origin, ends = placement[:3, 3], ray_ends[: len(bearings)]
    if abs(placement[2, 2]) < LEVEL:
        returned &= _is_in_band(origin, ends, sensor)
        ray_ends = _below_ceiling(origin, ray_ends, sensor)
    surfaces = _beams.surfaces(bearings, ends, returned.view(np.uint8), WIDEST_WEDGE)
    beam_ends = ends if usable.all() else ends[usable]
    observation = _observation(
        origin, ray_ends, beam_ends, surfaces, surfaces[:, 0], sensor, is_3d=False
    )
    if not (len(too_close) and sensor.marking and sensor.obstacle_min_range <= range_min):
        return observation
    directions = np.column_stack([np.cos(too_close), np.sin(too_close)])
    near = origin[:2] + range_min * directions @ placement[:2, :2].T
    obstacles = np.vstack([observation.obstacles, near])
    return dataclasses.replace(observation, obstacles=obstacles, too_close=near)


def cloud_observation(
    origin: Floats, points: Floats, sensor: SensorSettings, cell_size: float
) -> Observation:
    """A cloud of finite `points`, (N, 3), seen from `origin`. Both are in the map frame."""
    offsets = points - origin
    returns = offsets[_is_in_band(origin, offsets, sensor)]
    ray_ends = _thinned(_below_ceiling(origin, offsets, sensor), cell_size / 2)
    surfaces = np.repeat(_thinned(returns, cell_size / 4)[:, None], 2, axis=1)
    beam_ends = _sector_corners(ray_ends)
    return _observation(origin, ray_ends, beam_ends, surfaces, returns, sensor, sensor.clearing)


def _sector_corners(ray_ends: Floats) -> Floats:
    """Where a lidar's beams would end in a cloud's place: at each sector's longest ray."""
    x, y = ray_ends[:, 0], ray_ends[:, 1]
    squares = np.zeros(_SECTORS)
    sectors = np.floor(np.arctan2(y, x) * (_SECTORS / math.tau)).astype(np.intp)
    np.maximum.at(squares, sectors % _SECTORS, x * x + y * y)
    seen = np.flatnonzero(squares)[:, None]
    corners = np.sqrt(squares[seen]) * np.exp(1j * math.tau / _SECTORS * (seen + np.arange(2)))
    return np.column_stack([corners.real.ravel(), corners.imag.ravel()])


def _is_in_band(origin: Floats, offsets: Floats, sensor: SensorSettings) -> NDArray[np.bool_]:
    heights: Floats = origin[2] + offsets[:, 2]
    return (heights >= sensor.min_obstacle_height) & (heights <= sensor.max_obstacle_height)


def _below_ceiling(origin: Floats, offsets: Floats, sensor: SensorSettings) -> Floats:
    """A ray to the floor has crossed the height band. One to the ceiling shows nothing."""
    below: Floats = offsets[origin[2] + offsets[:, 2] <= sensor.max_obstacle_height]
    return below


def _thinned(offsets: Floats, spacing: float) -> Floats:
    """A depth camera has hundreds of points above each cell, and a few will do."""
    columns, rows = np.floor(offsets[:, :2] / spacing).astype(np.int64).T
    distinct: Floats = offsets[np.unique((columns << 32) + rows, return_index=True)[1]]
    return distinct


def _lengths(offsets: Floats) -> Floats:
    """As seen from above."""
    lengths: Floats = np.hypot(offsets[:, 0], offsets[:, 1])
    return lengths


def _observation(
    origin: Floats,
    ray_ends: Floats,
    beam_ends: Floats,
    surfaces: Floats,
    returns: Floats,
    sensor: SensorSettings,
    is_3d: bool,
) -> Observation:
    """Applies the sensor's ranges to offsets from `origin`."""
    rays = _beams.rays(origin, ray_ends, sensor.raytrace_min_range, sensor.ray_range)
    ranges = _lengths(returns)
    marked = (ranges >= sensor.obstacle_min_range) & (ranges <= sensor.marking_range)
    is_far = _lengths(surfaces[:, 0]) > sensor.marking_range
    return Observation(
        rays=rays if sensor.clearing else _NO_LINES,
        surfaces=origin[:2] + surfaces[~is_far, :, :2],
        far_surfaces=origin[:2] + surfaces[is_far, :, :2],
        fan=np.concatenate([origin[None, :2], origin[:2] + beam_ends[:, :2]]),
        obstacles=origin[:2] + returns[marked & sensor.marking, :2],
        is_3d=is_3d,
        wall_tolerance=sensor.wall_tolerance,
        layer=sensor.layer,
    )
