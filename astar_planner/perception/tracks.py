"""Something that moves, and the Kalman filter that follows it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

_ACCELERATION_DENSITY = 0.25  # m²/s³, of a walker's changes of pace and direction
_PREDICTED_SECONDS = np.linspace(0.4, 4.0, 19)
_FIRST_SPEED_STD = 1.2  # m/s


class Track(NamedTuple):
    """A moving disc, in the map's frame, with the standard deviations of its estimate.

    >>> Track(1.0, 0.0, vx=0.5, vy=0.0).after(2.0)[:2]
    (2.0, 0.0)
    """

    x: float
    y: float
    vx: float
    vy: float
    radius: float = 0.3
    position_std: float = 0.0
    velocity_std: float = 0.0

    def after(self, seconds: float) -> "Track":
        """Where it will be, if it keeps its velocity."""
        std = math.hypot(self.position_std, seconds * self.velocity_std)
        x, y = self.x + seconds * self.vx, self.y + seconds * self.vy
        return Track(x, y, self.vx, self.vy, self.radius, std, self.velocity_std)


def checked_track(values: Sequence[float]) -> Track:
    """A track of floats, or a ValueError."""
    track = Track(*map(float, values))
    if not (all(abs(value) < 1e9 for value in track) and min(track[4:]) >= 0):
        raise ValueError(f"a track must be finite numbers, with no size below 0; got {values!r}")
    return track


def track_array(tracks: Sequence[Track]) -> Floats:
    """A row for each, with its fields in order."""
    return np.array(tracks, np.float64).reshape(-1, len(Track._fields))


def predicted_places(rows: Floats, times: Floats) -> NDArray[np.complex128]:
    """x + iy, `[track, time]`, for rows that begin as those of `track_array` do."""
    places: NDArray[np.complex128] = rows[:, :1] + 1j * rows[:, 1:2]
    return places + (rows[:, 2:3] + 1j * rows[:, 3:4]) * times


def predicted_ways(tracks: Sequence[Track]) -> Floats:
    """Points, (N, 2), along where they will go in the next few seconds. A path avoids those."""
    return predicted_places(track_array(tracks), _PREDICTED_SECONDS).view(np.float64).reshape(-1, 2)


class ConstantVelocityFilter:
    """A Kalman filter on x + iy. The two axes are alike, so they share one covariance."""

    def __init__(self, position: complex, std: float) -> None:
        self.position, self.velocity = position, 0j
        self.position_variance, self.velocity_variance = std**2, _FIRST_SPEED_STD**2
        self._covariance = 0.0

    def predict(self, seconds: float) -> None:
        """Moves it on by that long."""
        noise = _ACCELERATION_DENSITY * seconds
        self.position += seconds * self.velocity
        self.position_variance += seconds * (
            2 * self._covariance + seconds * (self.velocity_variance + noise / 3)
        )
        self._covariance += seconds * (self.velocity_variance + noise / 2)
        self.velocity_variance += noise

    def correct(self, measured: complex, std: float) -> None:
        """Takes a measurement of its position."""
        total, surprise = self.position_variance + std**2, measured - self.position
        position_gain, velocity_gain = self.position_variance / total, self._covariance / total
        self.position += position_gain * surprise
        self.velocity += velocity_gain * surprise
        self.velocity_variance -= velocity_gain * self._covariance
        self._covariance *= 1 - position_gain
        self.position_variance *= 1 - position_gain
