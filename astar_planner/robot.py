"""The robot's shape, seen from above."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.geometry import Floats, Pose
from astar_planner.settings import Settings

MAX_FOOTPRINT_CORNERS = 1024
_LENGTH = Settings.rules()["robot_radius"]
_MAX_FOOTPRINT_COORDINATE = 100.0
_DIRECTIONS = 720  # in which a width is measured


class Robot:
    """A circle or a polygon, in metres about the origin that follows the path; x points forward.

    Args:
        radius: Radius of a round robot; 0 is a point.
        footprint: Corners of the polygon, in order, convex or not. Give this or `radius`.
        padding: Margin added all round.

    >>> robot = Robot(footprint=[(0.4, 0.3), (-0.4, 0.3), (-0.4, -0.3), (0.4, -0.3)])
    >>> robot.radius, robot.circumscribed_radius
    (0.3, 0.5)
    """

    def __init__(
        self,
        radius: float | None = None,
        footprint: ArrayLike | None = None,
        padding: float = 0.0,
    ) -> None:
        if (radius is None) == (footprint is None):
            raise ValueError("a robot needs either a radius or a footprint")
        self._padding = float(_LENGTH.check("padding", padding))
        self._footprint = None if footprint is None else _checked_footprint(footprint)
        if self._footprint is None:
            self._inner = self._outer = float(_LENGTH.check("radius", radius))
        else:
            self._inner = max(-float(_signed_gaps(self._footprint, np.zeros(1, complex))[0]), 0.0)
            self._outer = float(np.hypot(*self._footprint.T).max())

    @property
    def radius(self) -> float:
        """Radius, with padding, of the largest circle about (0, 0) that lies within the body."""
        return self._inner + self._padding

    @property
    def circumscribed_radius(self) -> float:
        """Radius, with padding, of the circle that the body sweeps as it turns on the spot."""
        return self._outer + self._padding

    @property
    def width(self) -> float:
        """Of the narrowest straight corridor that it fits into, with padding."""
        if self._footprint is None:
            return 2 * self.radius
        across = np.exp(1j * np.linspace(0, np.pi, _DIRECTIONS, endpoint=False))
        edges = _edges(self._footprint) @ (1, 1j)
        across = np.concatenate([across, np.abs(edges) / edges])  # exact for a convex one
        offsets = ((self._footprint @ (1, 1j))[:, None] * across).imag
        return float(np.ptp(offsets, axis=0).min()) + 2 * self._padding

    @property
    def footprint(self) -> Floats | None:
        """Read-only corners, (N, 2), without padding; None for a round robot."""
        return self._footprint

    @property
    def padding(self) -> float:
        """Margin all round the body."""
        return self._padding

    def covers(self, pose: Pose, points: Floats) -> NDArray[np.bool_]:
        """Which `points`, (N, 2), lie within the body at `pose`, without its padding.

        >>> Robot(radius=0.5).covers(Pose(1, 0), np.array([(1.4, 0), (1.6, 0)])).tolist()
        [True, False]
        """
        offsets = points[:, 0] + 1j * points[:, 1] - complex(pose.x, pose.y)
        covered: NDArray[np.bool_] = np.abs(offsets) < self._outer
        if covered.any():
            covered[covered] = self.gaps_to(offsets[covered] * np.exp(-1j * pose.yaw)) == 0
        return covered

    def gaps_to(self, points: NDArray[np.complex128]) -> Floats:
        """From the body, without its padding, to points x + iy in its own frame; 0 within it.

        >>> Robot(footprint=[(1, 1), (-1, 1), (-1, -1), (1, -1)]).gaps_to(np.array([3j, 0.5]))
        array([2., 0.])
        """
        corners = self._footprint
        gaps = np.abs(points) - self._outer if corners is None else _signed_gaps(corners, points)
        return np.where(gaps > 0, gaps, 0.0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Robot) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        if self._footprint is None:
            return f"Robot(radius={self._inner}, padding={self._padding})"
        return f"Robot(footprint={self._footprint.tolist()}, padding={self._padding})"

    def __str__(self) -> str:
        if self._footprint is None:
            shape = f"a circle of radius {self._inner:g} m"
        else:
            shape = f"the footprint {self._footprint.round(4).tolist()}"
        return f"{shape}, with {self._padding:.3g} m of padding"


def _checked_footprint(footprint: ArrayLike) -> Floats:
    try:
        corners = np.array(footprint, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        corners = np.empty(0)
    if corners.shape[1:] != (2,) or not 3 <= len(corners) <= MAX_FOOTPRINT_CORNERS:
        raise ValueError(f"footprint must be a list of 3 to {MAX_FOOTPRINT_CORNERS} [x, y] pairs")
    if not (np.abs(corners) <= _MAX_FOOTPRINT_COORDINATE).all():
        raise ValueError(f"footprint corners must be within {_MAX_FOOTPRINT_COORDINATE:g} m of 0")
    corners = corners[_edges(corners).any(axis=1)]  # drop repeats
    edges = _edges(corners)
    # straddles[i, j]: the ends of edge j lie on opposite sides of the line through edge i.
    sides = _cross(edges[:, None], corners[None, :] - corners[:, None])
    straddles = sides * np.roll(sides, -1, axis=1) < -1e-18
    if (straddles & straddles.T).any():
        raise ValueError("footprint crosses itself: list its corners in order round its edge")
    if abs(_cross(corners, edges).sum()) < 1e-12:
        raise ValueError("footprint has no area")
    corners.flags.writeable = False
    return corners


def _signed_gaps(footprint: Floats, points: NDArray[np.complex128]) -> Floats:
    """Distances to its edges, negative for the points that it winds round."""
    corners = footprint[:, 0] + 1j * footprint[:, 1]
    edges, offsets = np.roll(corners, -1) - corners, points[..., None] - corners
    gaps = np.abs(offsets - (offsets / edges).real.clip(0, 1) * edges).min(axis=-1)
    winding = np.angle((offsets - edges) * offsets.conj()).sum(axis=-1)
    signed: Floats = np.where(np.abs(winding) > np.pi, -gaps, gaps)
    return signed


def _edges(corners: Floats) -> Floats:
    edges: Floats = np.roll(corners, -1, axis=0) - corners
    return edges


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
