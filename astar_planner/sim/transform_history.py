"""All the transforms of a recording, to look up at any time with no ROS."""

import bisect
from collections.abc import Sequence

import numpy as np

from astar_planner.errors import TransformError
from astar_planner.geometry import Floats, rigid_transform

_TOLERANCE = 1.0  # seconds before its first sample or after its last, for which a link holds


class _Link:
    def __init__(self, parent: str, is_static: bool) -> None:
        self.parent, self.is_static = parent, is_static
        self.stamps: list[float] = []
        self.values: list[Sequence[float]] = []

    def at(self, stamp: float) -> Floats | None:
        if not (
            self.is_static or self.stamps[0] - _TOLERANCE <= stamp <= self.stamps[-1] + _TOLERANCE
        ):
            return None
        after = min(bisect.bisect_left(self.stamps, stamp), len(self.stamps) - 1)
        before = max(after - 1, 0)
        first, second = np.array(self.values[before]), np.array(self.values[after])
        if first[3:] @ second[3:] < 0:  # the same rotation, by the other quaternion
            second[3:] *= -1
        span = self.stamps[after] - self.stamps[before]
        share = min((stamp - self.stamps[before]) / span, 1.0) if span else 1.0
        values = (first + share * (second - first)).tolist()
        return rigid_transform(values[:3], values[3:])


class TransformHistory:
    """Interpolates between samples, as tf2 does. Stamps are in seconds."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child frame

    @property
    def frames(self) -> set[str]:
        """The names of all the frames."""
        return {*self._links, *(link.parent for link in self._links.values())}

    def add(self, parent: str, child: str, stamp: float | None, values: Sequence[float]) -> None:
        """`values` are x, y and z, then the quaternion. A static transform has no stamp."""
        if stamp is None or child not in self._links:
            self._links[child] = _Link(parent, is_static=stamp is None)
        link = self._links[child]
        index = bisect.bisect_right(link.stamps, stamp or 0.0)
        link.stamps.insert(index, stamp or 0.0)
        link.values.insert(index, values)

    def lookup(self, frame: str, target: str, stamp: float) -> Floats:
        """The 4 x 4 transform from `frame` to `target`, or else a TransformError."""
        up, down = self._ancestors(frame), self._ancestors(target)
        common = next((name for name in up if name in down), None)
        if common is None:
            raise TransformError(f"its TF does not join the frames '{frame}' and '{target}'")
        source, inverse = (self._along(chain[: chain.index(common)], stamp) for chain in (up, down))
        transform: Floats = np.linalg.inv(inverse) @ source
        return transform

    def _ancestors(self, frame: str) -> list[str]:
        chain = [frame]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain

    def _along(self, children: list[str], stamp: float) -> Floats:
        transform = np.eye(4)
        for child in children:
            if (step := self._links[child].at(stamp)) is None:
                raise TransformError(f"its TF has no pose of '{child}' at that time")
            transform = step @ transform
        return transform
