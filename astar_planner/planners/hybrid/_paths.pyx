"""A path as a list of moves: smoothing it, pricing it, and turning it into poses.

Smoothing only ever replaces a stretch with a curve that the search could have finished with, so
the result is as drivable and as clear as what went in.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, copysign, fabs, hypot
from libc.stdlib cimport free, realloc

from astar_planner.planners.hybrid._curves cimport EXACT, Curve, Target, best_curves
from astar_planner.planners.hybrid._segments cimport (
    Pose, Segment, Vehicle, change_cost, effort_of, is_negligible, moved, part_of, segment,
    steps_in,
)
from astar_planner.planners.hybrid._tracer cimport Tracer

# Costs and lengths are in cells.
cdef double MAX_TRADE = 0.5  # the most effort saved that a shortcut may spend on dearer cells
cdef double LEAST_GAIN = 1e-3
cdef double LEAST_ROUND_GAIN = 0.1
cdef double SHORTEST_CUT = 3.0

cdef enum:
    MOST_ROUNDS = 4
    TRIALS_BETWEEN_CHECKS = 256

cdef struct Leg:
    Pose start
    Segment move
    double effort  # of all the legs before it
    double exposure  # likewise
    int in_reverse  # how many of them

# The last leg has no move, and stands for the end.
cdef struct Legs:
    Leg* legs
    Py_ssize_t count
    Py_ssize_t capacity


def free_curve(Tracer tracer, Pose start, Target target):
    cdef Curve curve
    cdef Segment move
    if not best_curves(&tracer.vehicle, segment(0, 0), start, target, INFINITY, &curve, 1):
        return None
    if tracer.curve_exposure(start, &curve, 0) == INFINITY:
        return None
    return np.array(
        [(move.length, move.turn) for move in curve.segments[:curve.count]]
    ).reshape(-1, 2)


def distance_to_clear(Tracer tracer, Pose pose, double limit):
    cdef double distance
    cdef int halves
    for halves in range(<int>(2 * fabs(limit)) + 1):
        distance = copysign(halves / 2.0, limit)
        if tracer.exposure(moved(pose, segment(distance, 0)), segment(0, 0)) < INFINITY:
            return distance
    return None


def smooth(
    Tracer tracer, Pose start, Target target, const double[:, :] moves, bint shortcuts, check
):
    cdef _Smoother smoother = _Smoother()
    cdef Py_ssize_t i
    cdef double cost
    smoother.tracer, smoother.target, smoother.check = tracer, target, check
    with nogil:
        smoother.restart(start)
        for i in range(moves.shape[0]):
            smoother.append(segment(moves[i, 0], moves[i, 1]))
        for i in range(MOST_ROUNDS if shortcuts else 0):
            cost = smoother.cost()
            if i:
                smoother.cut_straights()
            smoother.take_shortcuts()
            if i and cost - smoother.cost() < LEAST_ROUND_GAIN:
                break

    cdef const Leg* legs = smoother.path.legs
    cdef Py_ssize_t count = smoother.path.count
    smoothed = np.empty((count, 2))
    cdef double[:, ::1] out = smoothed
    for i in range(count):
        out[i, 0], out[i, 1] = legs[i].move.length, legs[i].move.turn
    return smoothed, smoother.cost()


def end_of(Pose pose, const double[:, :] moves):
    for i in range(moves.shape[0]):
        pose = moved(pose, segment(moves[i, 0], moves[i, 1]))
    return pose


def poses_along(Pose pose, const double[:, :] moves):
    cdef Py_ssize_t count = 1, i, step, steps
    cdef Segment move
    cdef Pose at
    for i in range(moves.shape[0]):
        move = segment(moves[i, 0], moves[i, 1])
        count += 0 if is_negligible(move) else steps_in(move)
    poses = np.empty((count, 3))
    cdef double[:, ::1] out = poses
    out[0, 0], out[0, 1], out[0, 2], count = pose.x, pose.y, pose.yaw, 1
    for i in range(moves.shape[0]):
        move = segment(moves[i, 0], moves[i, 1])
        steps = 0 if is_negligible(move) else steps_in(move)
        for step in range(steps):
            at = moved(pose, part_of(move, (step + 1.0) / steps))
            if not move.length:  # no slide, even after a negligible move
                at.x, at.y = out[count - 1, 0], out[count - 1, 1]
            out[count, 0], out[count, 1], out[count, 2] = at.x, at.y, at.yaw
            count += 1
        pose = moved(pose, move)
    return poses


@cython.final
cdef class _Smoother:
    cdef Tracer tracer
    cdef Target target
    cdef Legs path, old
    cdef object check
    cdef Py_ssize_t trials

    def __dealloc__(self):
        free(self.path.legs)
        free(self.old.legs)

    cdef int reserve(self) except -1 nogil:
        cdef Leg* grown
        if self.path.count + 2 > self.path.capacity:
            grown = <Leg*>realloc(self.path.legs, 2 * (self.path.count + 32) * sizeof(Leg))
            if not grown:
                raise MemoryError
            self.path.legs, self.path.capacity = grown, 2 * (self.path.count + 32)
        return 0

    cdef int restart(self, Pose start) except -1 nogil:
        """Makes the path the old one, and begins a new one."""
        self.path, self.old = self.old, self.path
        self.path.count = 0
        self.reserve()
        self.path.legs[0].start, self.path.legs[0].move = start, segment(0, 0)
        self.path.legs[0].effort = self.path.legs[0].exposure = self.path.legs[0].in_reverse = 0
        return 0

    cdef double cost(self) noexcept nogil:
        return self.path.legs[self.path.count].effort + self.path.legs[self.path.count].exposure

    cdef Segment last_move(self) noexcept nogil:
        return self.path.legs[self.path.count - 1].move if self.path.count else segment(0, 0)

    cdef int append(self, Segment move) except -1 nogil:
        self.reserve()
        cdef Leg* leg = self.path.legs + self.path.count
        leg[1].start, leg[1].move = moved(leg.start, move), segment(0, 0)
        leg[1].effort = leg.effort + effort_of(&self.tracer.vehicle, self.last_move(), move)
        leg[1].exposure = leg.exposure + self.tracer.trace(leg.start, move, INFINITY, False)
        leg[1].in_reverse = leg.in_reverse + (move.length < 0)
        leg.move = move
        self.path.count += 1
        return 0

    cdef int cut_straights(self) except -1 nogil:
        """Puts joints along the straights, closest near their ends, for shortcuts to use."""
        cdef Segment move
        cdef Py_ssize_t i
        cdef int halvings, half
        self.restart(self.path.legs[0].start)
        for i in range(self.old.count):
            move, halvings = self.old.legs[i].move, 0
            while not move.turn and fabs(move.length) > SHORTEST_CUT * (2 << halvings):
                halvings += 1
            self.append(part_of(move, 1.0 / (1 << halvings)))
            for half in range(halvings, 1, -1):
                self.append(part_of(move, 1.0 / (1 << half)))
            for half in range(2, halvings + 1):
                self.append(part_of(move, 1.0 / (1 << half)))
            if halvings:
                self.append(part_of(move, 1.0 / (1 << halvings)))
        return 0

    cdef int take_shortcuts(self) except -1 nogil:
        """From each joint, to the furthest one that halving the distance finds."""
        cdef Py_ssize_t first = 0, reached, failed, trial
        cdef Curve curve, best
        cdef int i
        self.restart(self.path.legs[0].start)
        while first < self.old.count:
            reached, failed, trial = first + 1, self.old.count + 1, self.old.count
            best.count, best.segments[0] = 1, self.old.legs[first].move
            while trial > reached:
                self.trials += 1
                if self.trials % TRIALS_BETWEEN_CHECKS == 0:
                    with gil:
                        self.check()
                if self.shortcut(first, trial, &curve):
                    reached, best = trial, curve
                else:
                    failed = trial
                trial = (reached + failed) // 2
            for i in range(best.count):
                self.append(best.segments[i])
            first = reached
        return 0

    cdef bint shortcut(self, Py_ssize_t first, Py_ssize_t last, Curve* found) noexcept nogil:
        cdef const Leg* a = self.old.legs + first
        cdef const Leg* b = self.old.legs + last
        cdef Pose start = self.path.legs[self.path.count].start
        cdef Target target = self.target
        cdef Curve curves[2]
        cdef Vehicle vehicle = self.tracer.vehicle
        cdef double effort = b.effort - a.effort + change_cost(&vehicle, (b - 1).move, b.move)
        cdef double exposure = b.exposure - a.exposure, saved, most = effort + exposure - LEAST_GAIN
        cdef int i
        if hypot(b.start.x - start.x, b.start.y - start.y) >= most:
            return False
        if b.in_reverse == a.in_reverse and 0 < first and last < self.old.count:
            vehicle.reverses = False  # away from the ends, those curves would only cost time
        if last < self.old.count:
            target.pose, target.headings = b.start, EXACT
        for i in range(best_curves(&vehicle, self.last_move(), start, target, most, curves, 2)):
            saved = effort - curves[i].effort
            if curves[i].count:
                saved -= change_cost(&vehicle, curves[i].segments[curves[i].count - 1], b.move)
            # Uncapped, the effort saved on a long leg would pay for brushing past an obstacle.
            most = exposure + min(saved - LEAST_GAIN, MAX_TRADE)
            if most >= 0 and self.tracer.curve_exposure(start, &curves[i], most) < INFINITY:
                found[0] = curves[i]
                return True
        return False
