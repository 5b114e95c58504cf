"""A path as a list of moves: smoothing it, costing it, and turning it into poses.

Smoothing only ever replaces a stretch with a curve that the search could have finished with, so
the result is as drivable and as clear as what went in.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, copysign, fabs, hypot
from libc.stdlib cimport free, realloc

from astar_planner.planners.kinematic._curves cimport EXACT, Curve, CurveTarget, best_curves
from astar_planner.planners.kinematic._motion_checker cimport MotionChecker
from astar_planner.planners.kinematic._segments cimport (
    CellPose, MotionRules, Segment, change_cost, is_negligible, motion_cost_of, move_at, moved,
    part_of, rows_of, segment, slide, steps_in,
)

# Costs and lengths are in cells.
cdef double MAX_TRADE = 0.5  # the most cell cost that a shortcut may add, however much it saves
cdef double LEAST_GAIN = 1e-3
cdef double LEAST_ROUND_GAIN = 0.1
cdef double SHORTEST_CUT = 3.0

cdef enum:
    MOST_ROUNDS = 4
    TRIALS_BETWEEN_CHECKS = 256

cdef struct PathPiece:
    CellPose start
    Segment move
    double motion_cost  # of all the pieces before it
    double cell_cost  # likewise
    int in_reverse  # how many of them

# The last piece has no move, and stands for the end.
cdef struct PathPieces:
    PathPiece* pieces
    Py_ssize_t count
    Py_ssize_t capacity


def free_curve(MotionChecker checker, CellPose start, CurveTarget target):
    cdef Curve curve
    if not best_curves(&checker.model, segment(0, 0), start, target, INFINITY, &curve, 1):
        return None
    if checker.curve_cell_cost(start, &curve, 0) == INFINITY:
        return None
    return np.array(rows_of(curve.segments, curve.count)).reshape(-1, 3)


def distance_to_clear(MotionChecker checker, CellPose pose, double limit, double slip=0):
    cdef double distance
    cdef int halves
    for halves in range(<int>(2 * fabs(limit)) + 1):
        distance = copysign(halves / 2.0, limit)
        if checker.cell_cost(moved(pose, slide(distance, slip)), segment(0, 0)) < INFINITY:
            return distance
    return None


def clear_moves(MotionChecker checker, CellPose pose, const double[:, :] moves):
    cdef Py_ssize_t i
    for i in range(moves.shape[0]):
        if checker.cell_cost(pose, move_at(moves, i)) == INFINITY:
            return i
        pose = moved(pose, move_at(moves, i))
    return moves.shape[0]


def step_counts(const double[:, :] moves):
    return np.array([steps_in(move_at(moves, i)) for i in range(len(moves))], int)


def smooth(
    MotionChecker checker,
    CellPose start,
    CurveTarget target,
    const double[:, :] moves,
    bint shortcuts,
    check,
):
    cdef _CurveSmoother smoother = _CurveSmoother()
    cdef Py_ssize_t i
    cdef double cost
    smoother.checker, smoother.target, smoother.check = checker, target, check
    with nogil:
        smoother.restart(start)
        for i in range(moves.shape[0]):
            smoother.append(move_at(moves, i))
        for i in range(MOST_ROUNDS if shortcuts else 0):
            cost = smoother.cost()
            if i:
                smoother.cut_straights()
            smoother.take_shortcuts()
            if i and cost - smoother.cost() < LEAST_ROUND_GAIN:
                break

    cdef const PathPiece* pieces = smoother.path.pieces
    cdef Py_ssize_t count = smoother.path.count
    smoothed = np.empty((count, 3))
    cdef double[:, ::1] out = smoothed
    cdef Segment move
    for i in range(count):
        move = pieces[i].move
        out[i, 0], out[i, 1], out[i, 2] = move.length, move.turn, move.slip
    return smoothed, smoother.cost()


def end_of(CellPose pose, const double[:, :] moves):
    for i in range(moves.shape[0]):
        pose = moved(pose, move_at(moves, i))
    return pose


def poses_along(CellPose pose, const double[:, :] moves):
    cdef Py_ssize_t count = 1, i, step, steps
    cdef Segment move
    cdef CellPose at
    for i in range(moves.shape[0]):
        move = move_at(moves, i)
        count += 0 if is_negligible(move) else steps_in(move)
    poses = np.empty((count, 3))
    cdef double[:, ::1] out = poses
    out[0, 0], out[0, 1], out[0, 2], count = pose.x, pose.y, pose.yaw, 1
    for i in range(moves.shape[0]):
        move = move_at(moves, i)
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
cdef class _CurveSmoother:
    cdef MotionChecker checker
    cdef CurveTarget target
    cdef PathPieces path, old
    cdef object check
    cdef Py_ssize_t trials

    def __dealloc__(self):
        free(self.path.pieces)
        free(self.old.pieces)

    cdef int reserve(self) except -1 nogil:
        cdef PathPiece* grown
        cdef Py_ssize_t capacity = 2 * (self.path.count + 32)
        if self.path.count + 2 > self.path.capacity:
            grown = <PathPiece*>realloc(self.path.pieces, capacity * sizeof(PathPiece))
            if not grown:
                raise MemoryError
            self.path.pieces, self.path.capacity = grown, capacity
        return 0

    cdef int restart(self, CellPose start) except -1 nogil:
        """Makes the path the old one, and begins a new one."""
        self.path, self.old = self.old, self.path
        self.path.count = 0
        self.reserve()
        cdef PathPiece* first = self.path.pieces
        first.start, first.move = start, segment(0, 0)
        first.motion_cost = first.cell_cost = first.in_reverse = 0
        return 0

    cdef double cost(self) noexcept nogil:
        cdef const PathPiece* end = self.path.pieces + self.path.count
        return end.motion_cost + end.cell_cost

    cdef Segment last_move(self) noexcept nogil:
        return self.path.pieces[self.path.count - 1].move if self.path.count else segment(0, 0)

    cdef int append(self, Segment move) except -1 nogil:
        self.reserve()
        cdef PathPiece* piece = self.path.pieces + self.path.count
        piece[1].start, piece[1].move = moved(piece.start, move), segment(0, 0)
        piece[1].motion_cost = motion_cost_of(&self.checker.model, self.last_move(), move)
        piece[1].motion_cost += piece.motion_cost
        piece[1].cell_cost = self.checker.trace(piece.start, move, INFINITY, False)
        piece[1].cell_cost += piece.cell_cost
        piece[1].in_reverse = piece.in_reverse + (move.length < 0)
        piece.move = move
        self.path.count += 1
        return 0

    cdef int cut_straights(self) except -1 nogil:
        """Puts joints along the straights, closest near their ends, for shortcuts to use."""
        cdef Segment move
        cdef Py_ssize_t i
        cdef int halvings, half
        self.restart(self.path.pieces[0].start)
        for i in range(self.old.count):
            move, halvings = self.old.pieces[i].move, 0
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
        self.restart(self.path.pieces[0].start)
        while first < self.old.count:
            reached, failed, trial = first + 1, self.old.count + 1, self.old.count
            best.count, best.segments[0] = 1, self.old.pieces[first].move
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
        cdef const PathPiece* a = self.old.pieces + first
        cdef const PathPiece* b = self.old.pieces + last
        cdef CellPose start = self.path.pieces[self.path.count].start
        cdef CurveTarget target = self.target
        cdef Curve curves[2]
        cdef MotionRules model = self.checker.model
        cdef double motion_cost = b.motion_cost - a.motion_cost
        motion_cost += change_cost(&model, (b - 1).move, b.move)
        cdef double cell_cost = b.cell_cost - a.cell_cost, saved
        cdef double most = motion_cost + cell_cost - LEAST_GAIN
        cdef int i
        if hypot(b.start.x - start.x, b.start.y - start.y) >= most:
            return False
        if b.in_reverse == a.in_reverse and 0 < first and last < self.old.count:
            model.allows_reverse = False  # away from the ends, those curves would only cost time
        if last < self.old.count:
            target.pose, target.headings = b.start, EXACT
        for i in range(best_curves(&model, self.last_move(), start, target, most, curves, 2)):
            saved = motion_cost - curves[i].motion_cost
            if curves[i].count:
                saved -= change_cost(&model, curves[i].segments[curves[i].count - 1], b.move)
            # Without the cap, a long shortcut could save enough to brush past an obstacle.
            most = cell_cost + min(saved - LEAST_GAIN, MAX_TRADE)
            if most >= 0 and self.checker.curve_cell_cost(start, &curves[i], most) < INFINITY:
                found[0] = curves[i]
                return True
        return False
