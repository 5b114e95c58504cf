"""From `LaserScan` and `PointCloud2` to observations. A malformed one raises ValueError."""

import math

import numpy as np
from sensor_msgs.msg import LaserScan, PointCloud2, PointField

from astar_planner.geometry import Floats
from astar_planner.perception.beams import MAX_RANGE
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.observations import (
    Observation,
    SensorSettings,
    scan_observation,
)

_FLOAT_TYPES = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


def observation_from_scan(
    scan: LaserScan, transform: Floats, sensor: SensorSettings, cell_size: float
) -> Observation:
    """`transform` takes the scan's frame to the map's."""
    return scan_observation(
        transform, *_beams(scan), scan.range_min, scan.range_max, sensor, cell_size
    )


def lidar_scan_from(scan: LaserScan, transform: Floats, now: float) -> LidarScan:
    """The scan for the follower. One without any reading raises ValueError."""
    angles, ranges = _beams(scan)
    if not (scan.range_max > scan.range_min and (ranges > 0).any()):
        raise ValueError("no beam has a reading")
    return LidarScan(transform, angles, ranges, scan.range_min, scan.range_max, now)


def _beams(scan: LaserScan) -> tuple[Floats, Floats]:
    ranges = np.frombuffer(scan.ranges, np.float32).astype(np.float64)
    if not math.isfinite(scan.angle_min + scan.angle_increment):
        raise ValueError("its angle_min or angle_increment is not finite")
    return scan.angle_min + scan.angle_increment * np.arange(len(ranges)), ranges


def points_from_cloud(cloud: PointCloud2, transform: Floats) -> Floats:
    """The points that are neither NaN nor zero, (N, 3), moved by `transform`."""
    # Not sensor_msgs_py's `read_points`: it ignores row_step, so it misreads padded rows, and it
    # byte-swaps the message in place.
    if not cloud.width * cloud.height:
        return np.empty((0, 3))
    row_length = cloud.width * cloud.point_step
    row_step = cloud.row_step if cloud.height > 1 else row_length
    if row_step < row_length or len(cloud.data) < row_step * (cloud.height - 1) + row_length:
        raise ValueError(
            f"its data length is {len(cloud.data)} and its row_step {cloud.row_step}, but it has "
            f"{cloud.width} x {cloud.height} points of {cloud.point_step} bytes"
        )
    fields = {field.name: field for field in cloud.fields}
    coordinates = []
    for name in "xyz":
        if name not in fields or fields[name].datatype not in _FLOAT_TYPES:
            raise ValueError(f"it has no field '{name}' of type FLOAT32 or FLOAT64")
        offset = fields[name].offset
        dtype = np.dtype((">" if cloud.is_bigendian else "<") + _FLOAT_TYPES[fields[name].datatype])
        if offset + dtype.itemsize > cloud.point_step:
            raise ValueError(f"its field '{name}' lies beyond its point_step")
        shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
        coordinates.append(np.ndarray(shape, dtype, cloud.data, offset, strides).ravel())
    x, y, z = coordinates
    usable = (abs(x) < 1e3 * MAX_RANGE) & (abs(y) < 1e3 * MAX_RANGE) & (abs(z) < MAX_RANGE)
    usable &= (x != 0) | (y != 0) | (z != 0)  # which some drivers send for no return
    points = np.column_stack([x[usable], y[usable], z[usable]])
    moved: Floats = points @ transform[:3, :3].T + transform[:3, 3]
    return moved
