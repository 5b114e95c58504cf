"""The occupancy grid, and the one place that converts between metres and cells."""

import copy
import math
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.errors import MapError
from astar_planner.geometry import Floats, Pose, as_pose
from astar_planner.maps.box import Box
from astar_planner.settings import Rule

UNKNOWN, FREE, OCCUPIED = -1, 0, 100

MAX_CELLS = 16_384 * 16_384
_RESOLUTION = Rule("Side of a cell", float, limits=(1e-4, 1e4), unit="m")
# Further out, a float64 no longer tells positions within a cell apart well enough.
MAX_ORIGIN_IN_CELLS = 1e13

Cell: TypeAlias = tuple[int, int]  # column, row
_Coordinate = TypeVar("_Coordinate", float, Floats)
_Scalar = TypeVar("_Scalar", bound=np.generic)


class GridMap:
    """An occupancy grid, as in `nav_msgs/OccupancyGrid`.

    Args:
        data: `data[row, column]`, row 0 at the lowest y: -1 for unknown, else 0 (free) to 100
            (occupied). In an array of booleans, True is occupied. The map keeps a copy.
        resolution: Side of a cell, in metres.
        origin: Pose of the outer corner of cell (0, 0).

    >>> GridMap([[0, 100]], resolution=0.5, origin=Pose(10, 0, 0)).cell_at(10.7, 0.2)
    (1, 0)
    """

    def __init__(
        self,
        data: ArrayLike,
        resolution: float = 0.05,
        origin: Pose = Pose(0.0, 0.0, 0.0),  # noqa: B008 (a pose is immutable)
    ) -> None:
        try:
            self._resolution: float = _RESOLUTION.check("resolution", resolution)
            self._origin = as_pose(origin, "origin")
        except ValueError as error:
            raise MapError(error) from None
        if max(map(abs, self._origin[:2])) > MAX_ORIGIN_IN_CELLS * self._resolution:
            raise MapError(f"origin must be within {MAX_ORIGIN_IN_CELLS:g} cells of zero")
        self._cos, self._sin = math.cos(self._origin.yaw), math.sin(self._origin.yaw)
        self._data = checked_occupancy(data)
        self._data.flags.writeable = False

    @property
    def data(self) -> NDArray[np.int8]:
        """Read-only occupancy, `[row, column]`."""
        return self._data

    @property
    def resolution(self) -> float:
        """Side of a cell, in metres."""
        return self._resolution

    @property
    def origin(self) -> Pose:
        """Pose of the outer corner of cell (0, 0)."""
        return self._origin

    @property
    def width(self) -> int:
        """Number of columns."""
        return int(self._data.shape[1])

    @property
    def height(self) -> int:
        """Number of rows."""
        return int(self._data.shape[0])

    @property
    def bounds(self) -> Box:
        """All the cells."""
        return Box(0, 0, self.width, self.height)

    def has_geometry_of(self, other: "GridMap") -> bool:
        """Whether the two maps have the same size, resolution and origin."""
        mine, theirs = ((grid.bounds, grid.resolution, grid.origin) for grid in (self, other))
        return mine == theirs

    def editable_copy(self) -> tuple["GridMap", NDArray[np.int8]]:
        """A copy of the map, and an array through which its data can be changed."""
        clone, data = copy.copy(self), self._data.copy()
        clone._data = read_only(data)
        return clone, data

    def without_unknown(self) -> "GridMap":
        """A copy whose unknown cells are free."""
        clone, data = self.editable_copy()
        np.maximum(data, FREE, out=data)
        return clone

    def with_unknown_margin(self, cells: int) -> "GridMap":
        """The map with that much unknown space added all round."""
        if not cells:
            return self
        check_size(self.width + 2 * cells, self.height + 2 * cells)
        origin = Pose(*self.to_world(float(-cells), float(-cells)), self._origin.yaw)
        return GridMap(np.pad(self._data, cells, constant_values=UNKNOWN), self._resolution, origin)

    def distance_to_edge(self, x: float, y: float) -> float:
        """In metres, from a point of the map frame; negative off the map."""
        column, row = self.to_grid(x, y)
        return min(column, row, self.width - column, self.height - row) * self._resolution

    def box_for(self, column: int, row: int, patch: NDArray[_Scalar]) -> Box:
        """The cells that `patch` covers with its first cell at (column, row).

        Raises:
            MapError: It does not fit on the map.
        """
        if not all(isinstance(index, int | np.integer) for index in (column, row)):
            raise MapError(f"column and row must be whole numbers, got {column!r} and {row!r}")
        height, width = patch.shape
        box = Box(0, 0, width, height).shifted(int(column), int(row))
        if box.joined(self.bounds) != self.bounds:
            raise MapError(
                f"a patch of {width} x {height} cells at column {column}, row {row} does not fit "
                f"on a map of {self.width} x {self.height}"
            )
        return box

    def square_around(self, x: float, y: float, side: float) -> Box:
        """The map's cells that overlap a square centred on a point. All are in metres."""
        column, row = self.to_grid(x, y)
        half = side / 2 / self._resolution
        corners = [(column - half, row - half), (column + half + 1, row + half + 1)]
        return Box(*np.clip(corners, 0, self.bounds[2:]).astype(int).ravel().tolist())

    def to_grid(self, x: _Coordinate, y: _Coordinate) -> tuple[_Coordinate, _Coordinate]:
        """Metres in the map frame to cells from the origin; a cell's centre is at n + 0.5."""
        x, y = x - self._origin.x, y - self._origin.y
        if self._origin.yaw:
            x, y = self._cos * x + self._sin * y, self._cos * y - self._sin * x
        return x / self._resolution, y / self._resolution

    def to_world(self, x: _Coordinate, y: _Coordinate) -> tuple[_Coordinate, _Coordinate]:
        """The inverse of `to_grid`."""
        x, y = x * self._resolution, y * self._resolution
        if self._origin.yaw:
            x, y = self._cos * x - self._sin * y, self._sin * x + self._cos * y
        return x + self._origin.x, y + self._origin.y

    def cell_at(self, x: float, y: float) -> Cell | None:
        """The (column, row) under a point of the map frame, or None off the map."""
        column, row = self.to_grid(x, y)
        if 0 <= column < self.width and 0 <= row < self.height:
            return int(column), int(row)
        return None

    def centre_of(self, cell: Cell) -> tuple[float, float]:
        """The centre of a (column, row), in the map frame."""
        return self.to_world(cell[0] + 0.5, cell[1] + 0.5)

    def __repr__(self) -> str:
        return f"<GridMap {self.width} x {self.height} at {self.resolution:g} m, {self.origin}>"


def check_size(width: int, height: int) -> None:
    """Refuses a map that is empty or too large. Readers call it before they allocate."""
    if width < 1 or height < 1:
        raise MapError(f"the map is empty: {width} x {height} cells")
    if width * height > MAX_CELLS:
        raise MapError(
            f"the map is too large: {width} x {height} cells, and the limit is "
            f"{MAX_CELLS:,} (16384 x 16384)"
        )


def shortest_decimal(resolution: float) -> float:
    """What a message's float32 stands for: 0.05, and not 0.0500000007."""
    return float(str(np.float32(resolution)))


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A read-only view of `array`."""
    view = array.view()
    view.flags.writeable = False
    return view


def checked_occupancy(values: ArrayLike) -> NDArray[np.int8]:
    """Copies `values` as int8 occupancy. Raises a MapError if they are not valid."""
    try:
        data = np.asarray(values)
    except ValueError:
        raise MapError("map data must be a 2D array, with rows of one length") from None
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        raise MapError(f"map data must be a 2D array of numbers, got {data.dtype} {data.shape}")
    check_size(data.shape[1], data.shape[0])
    for extreme in (data.min().item(), data.max().item()):
        if not UNKNOWN <= extreme <= OCCUPIED:
            raise MapError(f"map values must be -1 (unknown) or 0 to 100, got {extreme}")
    occupancy = data.astype(np.int8, order="C")
    if data.dtype.kind == "b":
        occupancy *= OCCUPIED
    # Probabilities from 0 to 1 would otherwise all become free space.
    elif data.dtype.kind == "f" and (occupancy != data).any():
        raise MapError("map values must be whole numbers: -1 (unknown) or 0 to 100")
    return occupancy
