"""Follows the objects in a lidar's scans that the map does not explain, and tells which move.

The middle of an object's returns shifts as the robot passes it, so a velocity alone proves nothing.
An object moves only if it stands where a scan has just shown free floor, or has left floor that a
scan now shows to be free. One scan with a wrong pose does that to every object, so one that is
soon found just where it was has not moved after all.
"""

import cmath
import itertools
import math
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose
from astar_planner.perception import _scans
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.tracks import ConstantVelocityFilter, Track

_LEAST_GATE, _WIDEST_GATE = 0.3, 0.9  # metres from a track's prediction to its next object
_FREE_MARGIN = 0.07  # metres by which beams must pass a point, for noise in range and pose
_USUAL_RANGE = 3.0  # metres, at which a jump in heading is judged
_LEAST_EVIDENCE = 2  # returns
_LONGEST_TRAIL = 40  # scans
_SAME_SURFACE, _STAYING_SHARE = 0.05, 0.8  # metres in range, and of an object's returns
_START_SPEED, STOP_SPEED, _TOP_SPEED = 0.2, 0.1, 4.0  # m/s
_SETTING_OFF_STD = 1.3  # m/s, a walking pace
_STRAY = 0.4  # metres; whatever keeps within this for `_LOITER_SECONDS` is an obstacle
_PACING_RANGE = 3.0  # metres; whoever turns back within this is not passing by
# In seconds:
_MEMORY = 0.6  # of scans, so that a slow walker shows too
_LEAST_STAY = 0.35  # in which even a slow walker leaves their outline
_STOP_SECONDS, _LOITER_SECONDS = 0.8, 3.0
_COAST_SECONDS, _FORGET_SECONDS = 1.5, 0.45  # out of view, for what moves and for what does not
_HIDDEN_SECONDS = 3.0  # for what moves, while no scan shows the place where it should be


class _Object:
    def __init__(self, number: int, circle: list[float], now: float) -> None:
        self.number, self.radius = number, circle[2]
        self.filter = ConstantVelocityFilter(complex(*circle[:2]), circle[3])
        self.anchor, self.anchored_at = self.filter.position, now  # where it last was for a while
        self.seen_at, self.moved_at, self.started_at = now, -math.inf, -math.inf
        # Its returns since it last stood. Older ones may be of an obstacle that it now hides.
        self.trail: deque[Floats] = deque(maxlen=_LONGEST_TRAIL)
        self.seen_by: set[str] = set()  # the lidars whose latest scan shows it
        self.is_moving = self.is_loitering = self.is_pacing = False
        self.home, self.furthest = self.anchor, 0.0  # from there

    def see(self, circle: list[float], has_moved: bool, has_stayed: bool, now: float) -> None:
        self.filter.correct(complex(*circle[:2]), circle[3])
        self.radius += (circle[2] - self.radius) * (0.5 if circle[2] > self.radius else 0.05)
        if self.is_moving:  # time out of view is no sign that it has stopped
            self.moved_at += max(now - self.seen_at - _STOP_SECONDS / 2, 0)
        self.seen_at, speed = now, abs(self.filter.velocity)
        if has_stayed and (not self.is_moving or now - self.started_at < _MEMORY):
            self.moved_at = -math.inf
        elif has_moved and (STOP_SPEED if self.is_moving else _START_SPEED) < speed < _TOP_SPEED:
            self.moved_at = now
        if abs(self.filter.position - self.anchor) > _STRAY:
            self.anchor, self.anchored_at, self.is_loitering = self.filter.position, now, False
        elif self.is_moving and now - self.anchored_at > _LOITER_SECONDS:
            self.is_loitering = True
        was_moving, self.is_moving = self.is_moving, now - self.moved_at < _STOP_SECONDS
        self.is_moving &= not self.is_loitering
        if self.is_moving and not was_moving:
            self.anchored_at = self.started_at = now
        self._watch_for_pacing()

    def _watch_for_pacing(self) -> None:
        distance = abs(self.filter.position - self.home)
        self.furthest = max(self.furthest, distance)
        if distance > _PACING_RANGE:
            self.home, self.furthest, self.is_pacing = self.filter.position, 0.0, False
        elif distance < self.furthest - _STRAY:
            self.is_pacing = True

    def is_missing_from(self, scan: LidarScan) -> bool:
        if scan.now - self.seen_at <= _COAST_SECONDS:
            return False
        place = self.filter.position
        return bool(scan.sees_through(np.array([(place.real, place.imag)]), _FREE_MARGIN)[0])

    def as_track(self) -> Track:
        state = self.filter
        # Just after it sets off, its filter lags, and is too sure of the velocity.
        doubt = _SETTING_OFF_STD * (1 - (self.seen_at - self.started_at) / _MEMORY)
        stds = math.sqrt(state.position_variance), max(math.sqrt(state.velocity_variance), doubt)
        position, velocity = state.position, state.velocity
        return Track(position.real, position.imag, velocity.real, velocity.imag, self.radius, *stds)


class _PastScan(NamedTuple):
    scan: LidarScan
    beams: NDArray[np.intp]  # those that ended on an object
    numbers: NDArray[np.intp]  # and the number of each one's object


class Tracker:
    """Give it each scan in the map's frame. Several lidars may share it."""

    def __init__(self) -> None:
        self._objects: list[_Object] = []
        self._history: defaultdict[str, deque[_PastScan]] = defaultdict(deque)
        self._numbers, self._now = itertools.count(), -math.inf

    def tracks(self, now: float, only_passing: bool = False) -> list[Track]:
        """All that moves, where it should be by `now`.

        With `only_passing`, it leaves out what goes to and fro, and what is out of view.
        """
        if abs(now - self._now) > _COAST_SECONDS:  # the scans have stopped
            return []
        return [
            each.as_track().after(now - self._now)
            for each in self._objects
            if each.is_moving
            if not only_passing or (each.seen_by and not each.is_pacing)
        ]

    def shift(self, jump: Pose) -> None:
        """Localisation has jumped: what was at a point p is now at `jump.compose(p)`."""
        turn, offset = cmath.exp(1j * jump.yaw), complex(jump.x, jump.y)
        for each in self._objects:
            each.anchor, each.home = each.anchor * turn + offset, each.home * turn + offset
            each.filter.position = each.filter.position * turn + offset
            each.filter.velocity *= turn
        for history in self._history.values():
            lidar = history[-1].scan.origin if history else 0j
            if abs(lidar * turn + offset - lidar) + abs(turn - 1) * _USUAL_RANGE > _FREE_MARGIN / 2:
                history.clear()  # if the robot has really been moved, all would seem to have
            for index, past in enumerate(list(history)):
                history[index] = past._replace(scan=past.scan.transformed(jump.matrix()))

    def update(self, scan: LidarScan, is_candidate: NDArray[np.bool_], source: str = "") -> Floats:
        """Takes a scan, and which of its beams the map does not explain.

        Returns the trails, (N, 2), of the objects that have proved to be moving.
        """
        self._advance(scan.now)
        self._objects = [each for each in self._objects if not each.is_missing_from(scan)]
        for known in self._objects:
            known.seen_by.discard(source)
        history = self._history[source]
        while len(history) > 1 and scan.now - history[1].scan.now >= _MEMORY - 1e-6:
            history.popleft()
        if history and not 0 < scan.now - history[-1].scan.now <= _COAST_SECONDS:
            history.clear()
        beams = np.flatnonzero(is_candidate)
        if not len(beams):
            history.append(_PastScan(scan, beams, beams))
            return np.empty((0, 2))
        offsets = scan.ends - (scan.origin.real, scan.origin.imag)
        circles, labels = _scans.find_objects(offsets, scan.ranges, is_candidate.view(np.uint8))
        circles[:, :2] += scan.origin.real, scan.origin.imag
        entered, stayed, left = _evidence(scan, beams, labels[beams], len(circles), history)
        matches, numbers, trails = self._matches(circles), [], [np.empty((0, 2))]
        for index, circle in enumerate(circles.tolist()):
            if each := matches.get(index):
                each.see(circle, entered[index] or each.number in left, stayed[index], scan.now)
            else:
                self._objects.append(each := _Object(next(self._numbers), circle, scan.now))
            each.seen_by.add(source)
            numbers.append(each.number)
            if stayed[index]:
                each.trail.clear()
            elif each.is_moving:
                trails += each.trail
                each.trail.clear()
            else:
                each.trail.append(scan.ends[labels == index])
        history.append(_PastScan(scan, beams, np.array(numbers)[labels[beams]]))
        return np.vstack(trails)

    def _advance(self, now: float) -> None:
        if now < self._now - _COAST_SECONDS:  # the clock has been reset
            self._objects, self._now = [], now
        self._objects = [
            each
            for each in self._objects
            if now - each.seen_at <= (_HIDDEN_SECONDS if each.is_moving else _FORGET_SECONDS)
        ]
        if now > self._now:  # another lidar's scan may be a little newer
            for each in self._objects:
                each.filter.predict(now - self._now)
            self._now = now

    def _matches(self, circles: Floats) -> dict[int, _Object]:
        """By the circle's index. The likeliest pair is taken first."""
        if not self._objects:
            return {}
        predicted = np.array([each.filter.position for each in self._objects])
        variances = np.array([each.filter.position_variance for each in self._objects])
        distances = np.abs(circles[:, :1] + 1j * circles[:, 1:2] - predicted)
        gates = np.clip(3 * np.sqrt(variances), _LEAST_GATE, _WIDEST_GATE)
        indices, others = np.nonzero(distances < gates)
        variances = variances[others] + 0.1**2  # as a cluster's middle can jump
        order = np.argsort(distances[indices, others] ** 2 / variances + 2 * np.log(variances))
        matches: dict[int, _Object] = {}
        taken = set()
        for index, other in zip(indices[order].tolist(), others[order].tolist(), strict=True):
            if index not in matches and other not in taken:
                matches[index] = self._objects[other]
                taken.add(other)
        return matches


def _evidence(
    scan: LidarScan,
    beams: NDArray[np.intp],
    labels: NDArray[np.int32],
    count: int,
    history: deque[_PastScan],
) -> tuple[list[bool], list[bool], set[int]]:
    """What the older scans tell of this one's objects.

    Returns whether each is on floor that was free, whether each is just where it was, and the
    numbers of those that have left.
    """
    if not history:
        return [False] * count, [False] * count, set()
    points, oldest, latest = scan.ends[beams], history[0], history[-1]
    was_free = oldest.scan.sees_through(points, _FREE_MARGIN)
    was_free |= latest.scan.sees_through(points, _FREE_MARGIN)
    entered = np.bincount(labels, was_free, count) >= _LEAST_EVIDENCE
    stayed, needed = np.zeros(count, bool), _STAYING_SHARE * np.bincount(labels, minlength=count)
    for past in itertools.islice(history, 2):  # as one of the two may be misplaced
        if scan.now - past.scan.now >= _LEAST_STAY:
            stayed |= np.bincount(labels, past.scan.ends_at(points, _SAME_SURFACE), count) >= needed
    left: set[int] = set()
    for past in (oldest, latest):
        gone = past.numbers[scan.sees_through(past.scan.ends[past.beams], _FREE_MARGIN)]
        numbers, counts = np.unique(gone, return_counts=True)
        left.update(numbers[counts >= _LEAST_EVIDENCE].tolist())
    return entered.tolist(), stayed.tolist(), left
