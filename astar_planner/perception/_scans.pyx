"""What the tracker asks of a scan: which floor it shows to be free, and the objects in it."""

import numpy as np

from libc.math cimport M_PI, atan2, hypot, sqrt
from libc.stdint cimport int8_t, int32_t, uint8_t

cdef double WIDEST_OBJECT = 0.62, WIDEST_LEG = 0.2, LONGEST_STRIDE = 0.55  # metres
cdef double USUAL_RADIUS = 0.25, LEAST_RADIUS = 0.1, LEG_RADIUS = 0.06
cdef double STD = 0.04, SLIVER_STD = 0.2  # of a centre
cdef double FIT_DAMPING = 0.05
cdef double LEAST_JUMP = 0.1, JUMP_IN_BEAMS = 3  # between the returns of two objects

cdef struct BeamRun:
    Py_ssize_t first  # beams, counted from the one at which the scan is cut open
    Py_ssize_t last
    bint is_partly_hidden


def sees_through(
    double x,
    double y,
    const double[::1] bearings,
    const double[::1] ranges,
    const double[:, :] points,
    double margin,
    double widest_wedge,
):
    result = np.zeros(points.shape[0], bool)
    cdef uint8_t[::1] is_free = result.view(np.uint8)
    cdef Py_ssize_t count = bearings.shape[0], i, low, high, middle, beam, side, tried
    cdef double distance, bearing, spread, apart, gap
    if count < 2:
        return result
    with nogil:
        for i in range(points.shape[0]):
            distance = hypot(points[i, 0] - x, points[i, 1] - y)
            bearing, spread = atan2(points[i, 1] - y, points[i, 0] - x), margin / distance
            low, high = 0, count
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if bearings[middle] < bearing else (low, middle)
            gap = _anticlockwise(bearings[(low + count - 1) % count], bearings[low % count])
            is_free[i] = gap * distance <= widest_wedge and gap < 0.2
            for side in range(2):
                for tried in range(count if is_free[i] else 0):
                    beam = (low + (tried if side else count - 1 - tried)) % count
                    if ranges[beam] < distance + margin:
                        is_free[i] = False
                        break
                    apart = _anticlockwise(bearing, bearings[beam])
                    if min(apart, 2 * M_PI - apart) >= spread:
                        break
    return result


cdef inline double _anticlockwise(double start, double end) noexcept nogil:
    return end - start if end >= start else end - start + 2 * M_PI


def near_occupied(
    const int8_t[:, ::1] cells,
    int8_t threshold,
    const double[::1] xs,
    const double[::1] ys,
    const double[::1] tolerances,
):
    result = np.zeros(xs.shape[0], bool)
    cdef uint8_t[::1] is_near = result.view(np.uint8)
    cdef double width = cells.shape[1], height = cells.shape[0], reach
    cdef Py_ssize_t i, row, column
    with nogil:
        for i in range(xs.shape[0]):
            reach = min(tolerances[i], 32.0)
            if not (-reach < xs[i] < width + reach and -reach < ys[i] < height + reach):
                continue
            for row in range(_from(ys[i] - reach), _to(ys[i] + reach, height)):
                for column in range(_from(xs[i] - reach), _to(xs[i] + reach, width)):
                    is_near[i] |= cells[row, column] >= threshold
    return result


cdef inline Py_ssize_t _from(double position) noexcept nogil:
    return <Py_ssize_t>max(position, 0.0)


cdef inline Py_ssize_t _to(double position, double size) noexcept nogil:
    return <Py_ssize_t>min(position + 1, size)


def find_objects(
    const double[:, ::1] offsets, const double[::1] ranges, const uint8_t[::1] is_candidate
):
    return ScanSegmenter(offsets, ranges, is_candidate).objects()


cdef class ScanSegmenter:
    """Cuts a scan at jumps in range, splits what is too wide for a person, and pairs up legs."""

    cdef const double[:, ::1] offsets
    cdef const double[::1] ranges
    cdef const uint8_t[::1] is_candidate
    cdef int32_t[::1] labels
    cdef double[:, ::1] circles
    cdef Py_ssize_t beams, cut, count
    cdef double spacing
    cdef BeamRun leg  # the last object, if it may be one leg of two

    def __cinit__(self, offsets, ranges, is_candidate):
        self.offsets, self.ranges, self.is_candidate = offsets, ranges, is_candidate
        self.beams = len(ranges)
        self.labels, self.circles = np.full(self.beams, -1, np.int32), np.empty((self.beams, 4))
        self.spacing, self.leg.first = 2 * M_PI / max(self.beams, 180), -1

    def objects(self):
        cdef Py_ssize_t first = 0, beam
        with nogil:
            while self.cut < self.beams and self.may_be_one_object(self.beams - 1):
                self.cut += 1
            for beam in range(self.beams):
                if beam == self.beams - 1 or not self.is_joined(beam):
                    if self.is_candidate[self.at(beam)]:
                        self.split(first, beam)
                    first = beam + 1
        return np.asarray(self.circles)[:self.count], np.asarray(self.labels)

    cdef inline Py_ssize_t at(self, Py_ssize_t beam) noexcept nogil:
        return (beam + self.cut) % self.beams

    cdef inline double apart(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        a, b = self.at(a), self.at(b)
        cdef double dx = self.offsets[a, 0] - self.offsets[b, 0]
        cdef double dy = self.offsets[a, 1] - self.offsets[b, 1]
        return sqrt(dx * dx + dy * dy)

    cdef bint may_be_one_object(self, Py_ssize_t beam) noexcept nogil:
        """Whether cutting the scan open after that beam might part an object, or two legs."""
        cdef Py_ssize_t ahead
        for ahead in range(min(self.beams // 24 + 1, self.beams)):
            if self.is_candidate[self.at(beam + self.beams - ahead)]:
                return self.is_joined(beam) or self.cut < self.beams // 2
        return False

    cdef inline bint is_joined(self, Py_ssize_t beam) noexcept nogil:
        """Whether it and the next end on one surface."""
        cdef double jump = LEAST_JUMP + JUMP_IN_BEAMS * self.spacing * self.ranges[self.at(beam)]
        return (
            self.is_candidate[self.at(beam)]
            and self.is_candidate[self.at(beam + 1)]
            and self.apart(beam, beam + 1) < jump
        )

    cdef void split(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """At the return that lies deepest between nearer ones, as between two people."""
        cdef double chord = self.apart(first, last), deepest = 0.03, depth
        cdef Py_ssize_t middle = (first + last) // 2, beam
        if max(chord, self.apart(first, middle)) <= WIDEST_OBJECT:
            self.add(first, last)
            return
        for beam in range(first + 2, last - 1):
            depth = self.ranges[self.at(beam)] - max(
                self.least_range(first, beam), self.least_range(beam + 1, last + 1)
            ) if last - first < 256 else 0
            if depth > deepest:
                middle, deepest = beam, depth
        self.split(first, middle)
        self.split(middle + 1, last)

    cdef inline double least_range(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        cdef double least = self.ranges[self.at(first)]
        cdef Py_ssize_t sample
        for sample in range(1, 8):
            least = min(least, self.ranges[self.at(first + sample * (end - first) // 8)])
        return least

    cdef inline bint is_hidden(self, Py_ssize_t end, Py_ssize_t side) noexcept nogil:
        cdef double other = self.ranges[self.at(end + side + self.beams)]
        return other < self.ranges[self.at(end)] + 0.03

    cdef void add(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef BeamRun cluster
        cluster.first, cluster.last = first, last
        cluster.is_partly_hidden = self.is_hidden(first, -1) or self.is_hidden(last, 1)
        cdef double width = self.apart(first, last) + self.spacing * self.ranges[self.at(first)]
        cdef bint is_leg = width < WIDEST_LEG
        cdef Py_ssize_t beam
        if is_leg and self.leg.first >= 0 and self.apart(self.leg.last, first) < LONGEST_STRIDE:
            self.count -= 1
            self.pair(self.leg, cluster)
            self.leg.first = -1
        else:
            if cluster.is_partly_hidden and not is_leg:
                width = max(width, 2 * USUAL_RADIUS)
            self.fit(cluster, width / 2)
            self.leg = cluster
            self.leg.first = first if is_leg else -1
        for beam in range(first, last + 1):
            self.labels[self.at(beam)] = self.count
        self.count += 1

    cdef void pair(self, BeamRun one, BeamRun other) noexcept nogil:
        """The person is midway between the legs."""
        self.fit(one, LEG_RADIUS)
        cdef double x = self.circles[self.count, 0], y = self.circles[self.count, 1]
        self.fit(other, LEG_RADIUS)
        cdef double* circle = &self.circles[self.count, 0]
        circle[2] = max(hypot(circle[0] - x, circle[1] - y) / 2 + LEG_RADIUS, USUAL_RADIUS)
        circle[0], circle[1] = (circle[0] + x) / 2, (circle[1] + y) / 2
        circle[3] = STD

    cdef void fit(self, BeamRun cluster, double radius) noexcept nogil:
        """Fits a circle of that radius, whose centre stays put however much of it is hidden."""
        cdef Py_ssize_t count = cluster.last - cluster.first + 1, beam
        cdef double mean_x = 0, mean_y = 0, scale
        cdef double* circle = &self.circles[self.count, 0]
        for beam in range(cluster.first, cluster.last + 1):
            mean_x += self.offsets[self.at(beam), 0] / count
            mean_y += self.offsets[self.at(beam), 1] / count
        scale = 1 + M_PI / 4 * radius / max(hypot(mean_x, mean_y), 1e-9)
        circle[0], circle[1] = mean_x * scale, mean_y * scale
        for _ in range(6 if cluster.is_partly_hidden and count > 2 else 0):
            self.refine(cluster, radius, circle)
        circle[2] = max(radius, LEAST_RADIUS)
        # A sliver may be the edge of something large, or one leg of two.
        circle[3] = SLIVER_STD if radius < WIDEST_LEG / 2 else STD

    cdef void refine(self, BeamRun cluster, double radius, double* centre) noexcept nogil:
        """One Levenberg-Marquardt step. The damping holds the centre where the arc is flat."""
        cdef double xx = FIT_DAMPING * (cluster.last - cluster.first + 1), xy = 0, yy = xx
        cdef double pull_x = 0, pull_y = 0, dx, dy, distance
        cdef Py_ssize_t beam
        for beam in range(cluster.first, cluster.last + 1):
            dx = centre[0] - self.offsets[self.at(beam), 0]
            dy = centre[1] - self.offsets[self.at(beam), 1]
            distance = max(sqrt(dx * dx + dy * dy), 1e-9)
            dx, dy = dx / distance, dy / distance
            xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            pull_x, pull_y = pull_x + dx * (radius - distance), pull_y + dy * (radius - distance)
        centre[0] += (yy * pull_x - xy * pull_y) / (xx * yy - xy * xy)
        centre[1] += (xx * pull_y - xy * pull_x) / (xx * yy - xy * xy)
