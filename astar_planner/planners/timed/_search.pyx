"""A search in space and time over a differential drive's accelerations, along a route.

Like safe-interval path planning, it finds when to pass each moving obstacle. But a prediction is a
cost that grows with the risk, and not a wall, so there is always a least bad way, also when someone
walks straight at the robot. Each layer is one step in time. Of the states that lie close together
only the best is kept, and "close" grows with time, so that the layer spans all that is in reach.

Positions are in metres along the map's own axes, from its origin. Costs are in seconds.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, ceil, cos, exp, fabs, floor, sin, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from astar_planner.costmap.collision cimport (
    Footprint, disc_is_clear, footprint_of, motion_is_clear,
)
from astar_planner.costmap.terrain cimport (
    LETHAL, MAX_OPEN, Point, Terrain, box_is_free, index_of, on_map, point, terrain_of,
)
from astar_planner.search.bounded_memory cimport BinaryHeap, heap_pop, heap_push

cdef enum:
    LAYERS = 6
    WIDTH = 56  # states kept in each layer
    STEERINGS = 6
    CHILDREN = 3 * STEERINGS
    MOST_CHECKS = 3 * WIDTH  # against the costmap, in each layer
    MOST_TRACKS = 64  # near one state
    BINS = 4096

cdef double DURATIONS[LAYERS]
DURATIONS[:] = [0.3, 0.3, 0.5, 0.6, 0.7, 0.8]
cdef double TURN_RATES[STEERINGS - 1]  # as shares of the fastest; the last one follows the route
TURN_RATES[:] = [0, 0.4, -0.4, 1, -1]

cdef struct DriveLimits:
    double speed
    double acceleration
    double turn_rate
    double turn_acceleration
    double turning_radius  # 0 if it turns on the spot
    double deviation  # from the route

cdef struct RiskWeights:
    double weight  # for each second spent touching, now
    double fading  # seconds in which that falls to 1 / e
    double margin  # metres of gap below which risk begins, now
    double spreading  # metres a second by which that grows
    double approach  # factor for each m/s at which the robot drives at the obstacle

cdef struct MotionState:
    double x
    double y
    double yaw
    double speed
    double turn_rate

cdef struct TimedNode:
    MotionState state
    double ahead_x  # the heading's unit vector
    double ahead_y
    double cost
    double to_go
    int32_t parent
    int32_t progress  # the nearest point of the route


@cython.final
cdef class SpaceTimeSearch:
    cdef Terrain terrain, centres
    cdef Footprint body
    cdef object arrays
    cdef double cell, margin
    cdef DriveLimits limits
    cdef RiskWeights risk
    cdef const double[:, ::1] discs, route, tracks
    cdef TimedNode kept[LAYERS + 1][WIDTH]
    cdef TimedNode children[WIDTH * CHILDREN]
    cdef int counts[LAYERS + 1]
    cdef uint8_t is_taken[BINS]
    cdef BinaryHeap queue

    def __cinit__(self, terrain, centres, corners, double margin, double cell, discs):
        placed = None if corners is None else np.empty_like(corners)
        self.arrays = terrain, centres, corners, placed
        self.terrain, self.centres = terrain_of(terrain), terrain_of(centres)
        if corners is not None:
            self.body = footprint_of(corners, placed)
        self.margin, self.cell, self.discs = margin, cell, discs

    def __dealloc__(self):
        free(self.queue.items)

    def run(self, MotionState start, DriveLimits limits, RiskWeights risk, route, tracks):
        cdef int layer = 0
        cdef double time = 0
        cdef TimedNode* root = &self.kept[0][0]
        self.limits, self.risk, self.route, self.tracks = limits, risk, route, tracks
        root.state, root.cost, root.progress = start, 0, 0
        root.ahead_x, root.ahead_y, self.counts[0] = cos(start.yaw), sin(start.yaw), 1
        with nogil:
            self.estimate(root)
            while layer < LAYERS and self.fill_layer(layer, time):
                time, layer = time + DURATIONS[layer], layer + 1
        if layer < LAYERS:
            return None
        return self.best_motion(), self.kept[LAYERS][0].progress

    cdef best_motion(self):
        """The poses and times that were checked, from the start to the last layer's best."""
        cdef const TimedNode* chain[LAYERS + 1]
        cdef int layer, step, steps
        cdef double time = 0
        cdef MotionState at
        chain[LAYERS] = &self.kept[LAYERS][0]
        for layer in range(LAYERS, 0, -1):
            chain[layer - 1] = &self.kept[layer - 1][chain[layer].parent]
        at = chain[0].state
        rows = [(at.x, at.y, at.yaw, time)]
        for layer in range(LAYERS):
            steps = self.steps_of(&chain[layer].state, &chain[layer + 1].state, layer)
            for step in range(steps):
                at = _towards(at, &chain[layer + 1].state, DURATIONS[layer] / steps, steps - step)
                time += DURATIONS[layer] / steps
                rows.append((at.x, at.y, at.yaw, time))
        return np.array(rows)

    cdef int fill_layer(self, int layer, double time) except -1 nogil:
        """Only the children that would be kept are checked against the costmap."""
        cdef int count = 0, checks = 0, index, place
        cdef int64_t no_limit = 1LL << 62
        cdef TimedNode* child
        self.queue.size = self.counts[layer + 1] = 0
        for index in range(self.counts[layer]):
            count += self.expand(layer, index, time, &self.children[count])
        for index in range(count):
            child = &self.children[index]
            if not heap_push(&self.queue, child.cost + child.to_go, index, &no_limit):
                raise MemoryError
        memset(self.is_taken, 0, BINS)
        while self.queue.size and self.counts[layer + 1] < (WIDTH if layer < LAYERS - 1 else 1):
            child = &self.children[heap_pop(&self.queue)]
            place = self.bin_of(child, time + DURATIONS[layer])
            if self.is_taken[place] or (checks > MOST_CHECKS and child.state.speed):
                continue
            checks += 1
            if self.trace(&self.kept[layer][child.parent].state, &child.state, layer):
                self.kept[layer + 1][self.counts[layer + 1]] = child[0]
                self.counts[layer + 1] += 1
                self.is_taken[place] = True
        return self.counts[layer + 1]

    cdef inline int bin_of(self, const TimedNode* node, double time) noexcept nogil:
        cdef double side = self.limits.speed * (0.06 + 0.17 * time)
        cdef const MotionState* start = &self.kept[0][0].state
        cdef int64_t column = <int64_t>floor((node.state.x - start.x) / side + 0.5)
        cdef int64_t row = <int64_t>floor((node.state.y - start.y) / side + 0.5)
        cdef int64_t pace = <int64_t>(node.state.speed / self.limits.speed * (3.5 if time < 1 else 1.9))
        cdef int64_t heading = <int64_t>floor((node.state.yaw - start.yaw) / (0.1 + 0.5 * time) + 0.5)
        return ((column & 15) << 8 | (row & 15) << 4 | pace << 2) ^ (heading & 3) ^ (heading & 4) << 9

    cdef int expand(self, int layer, int index, double time, TimedNode* out) noexcept nogil:
        cdef const TimedNode* node = &self.kept[layer][index]
        cdef const MotionState* now = &node.state
        cdef double seconds = DURATIONS[layer], last_speed = -1, rate, speed, travel, chord, cost
        cdef double change = self.limits.turn_acceleration * seconds
        cdef double fading = self.risk.weight * seconds * exp(-(time + seconds / 2) / self.risk.fading)
        cdef double chord_x, chord_y, yaw, ahead_x, ahead_y
        cdef int near[MOST_TRACKS]
        cdef int tracks = self.tracks_near(now, time, seconds, near), count = 0, steering, pedal
        cdef TimedNode* child
        for steering in range(STEERINGS):
            rate = self.pursuit(node) if steering == STEERINGS - 1 else TURN_RATES[steering] * self.limits.turn_rate
            rate = min(max(rate, now.turn_rate - change), now.turn_rate + change)
            chord = now.yaw + seconds * (now.turn_rate / 3 + rate / 6)
            yaw = now.yaw + seconds * (now.turn_rate + rate) / 2
            chord_x, chord_y, ahead_x, ahead_y = cos(chord), sin(chord), cos(yaw), sin(yaw)
            last_speed = -1
            for pedal in range(-1, 2):
                speed = now.speed + pedal * self.limits.acceleration * seconds
                speed = min(max(speed, 0.0), self.limits.speed)
                if speed == last_speed or fabs(rate) * self.limits.turning_radius > speed:
                    continue
                last_speed, travel, child = speed, seconds * (now.speed + speed) / 2, out + count
                child.state.x, child.state.y = now.x + travel * chord_x, now.y + travel * chord_y
                child.state.yaw, child.state.speed, child.state.turn_rate = yaw, speed, rate
                child.ahead_x, child.ahead_y = ahead_x, ahead_y
                child.parent, child.progress = index, node.progress
                cost = self.cell_cost(&child.state)
                if cost < INFINITY and self.estimate(child):
                    child.cost = (
                        node.cost
                        + cost * travel / self.limits.speed
                        + 0.25 * seconds * child.to_go  # progress now is worth more than later
                        + 0.04 * fabs(rate - now.turn_rate)
                        + fading * self.risk_of(node, child, time, seconds, near, tracks)
                    )
                    count += 1
        return count

    cdef inline double pursuit(self, const TimedNode* node) noexcept nogil:
        """The turn rate that heads for a point a little way along the route."""
        cdef Py_ssize_t target = min(node.progress + 4, self.route.shape[0] - 1)
        cdef double dx = self.route[target, 0] - node.state.x, dy = self.route[target, 1] - node.state.y
        cdef double aside = (dy * node.ahead_x - dx * node.ahead_y) / max(sqrt(dx * dx + dy * dy), 0.1)
        cdef double rate = 2.5 * aside - 0.4 * node.state.turn_rate
        return min(max(rate, -self.limits.turn_rate), self.limits.turn_rate)

    cdef inline double cell_cost(self, const MotionState* state) noexcept nogil:
        cdef Point at = point(state.x / self.cell, state.y / self.cell)
        if not on_map(&self.centres, at):
            return INFINITY
        cdef uint8_t cost = self.centres.cells[index_of(&self.centres, <Py_ssize_t>at.x, <Py_ssize_t>at.y)]
        return INFINITY if cost == LETHAL else 1.5 * cost / <double>MAX_OPEN

    cdef inline bint estimate(self, TimedNode* node) noexcept nogil:
        """Sets its progress and the time to go. False if it has strayed too far from the route."""
        cdef Py_ssize_t last = self.route.shape[0] - 1, i = node.progress
        cdef double here = self.squared_distance(node, i), there
        while i < last:
            there = self.squared_distance(node, i + 1)
            if there >= here:
                break
            here, i = there, i + 1
        node.progress, i = i, min(i + 8, last)
        cdef double dx = self.route[i, 0] - node.state.x, dy = self.route[i, 1] - node.state.y
        cdef double distance = sqrt(dx * dx + dy * dy), left = distance + self.route[i, 2]
        cdef double top = self.limits.speed, facing = (dx * node.ahead_x + dy * node.ahead_y) / max(distance, 1e-9)
        cdef double wanted = min(top, sqrt(self.limits.acceleration * left)) - node.state.speed
        node.to_go = (
            (left + 0.2 * sqrt(here)) / top
            + wanted * wanted / (2 * self.limits.acceleration * top)
            + (1 - facing) * min(4 * distance, 1.0) / self.limits.turn_rate
        )
        return here <= self.limits.deviation * self.limits.deviation

    cdef inline double squared_distance(self, const TimedNode* node, Py_ssize_t i) noexcept nogil:
        cdef double dx = self.route[i, 0] - node.state.x, dy = self.route[i, 1] - node.state.y
        return dx * dx + dy * dy

    cdef inline double margin_at(self, Py_ssize_t track, double time) noexcept nogil:
        cdef double spreading = self.risk.spreading + 0.3 * self.tracks[track, 6]
        return self.risk.margin + self.tracks[track, 5] + spreading * time

    cdef int tracks_near(
        self, const MotionState* state, double time, double seconds, int* near
    ) noexcept nogil:
        """Those that any child of the state could meet."""
        cdef Py_ssize_t last = self.discs.shape[0] - 1, i
        cdef double body = max(fabs(self.discs[0, 0]), fabs(self.discs[last, 0])) + self.discs[0, 1]
        cdef double own = seconds * min(state.speed + self.limits.acceleration * seconds / 2, self.limits.speed)
        cdef double middle = time + seconds / 2, dx, dy, vx, vy, reach
        cdef int count = 0
        for i in range(self.tracks.shape[0]):
            vx, vy = self.tracks[i, 2], self.tracks[i, 3]
            dx, dy = self.tracks[i, 0] + middle * vx - state.x, self.tracks[i, 1] + middle * vy - state.y
            reach = body + own + self.tracks[i, 4] + self.margin_at(i, middle)
            reach += seconds / 2 * sqrt(vx * vx + vy * vy)
            if dx * dx + dy * dy < reach * reach and count < MOST_TRACKS:
                near[count] = i
                count += 1
        return count

    cdef inline double risk_of(
        self,
        const TimedNode* a,
        const TimedNode* b,
        double time,
        double seconds,
        const int* near,
        int count,
    ) noexcept nogil:
        """For each track, from its least gap to the body during the step: 1 if they just touch."""
        cdef double total = 0, worst, offset, x, y, dx, dy, own_x, own_y, share, distance, depth, margin
        cdef const double* track
        cdef Py_ssize_t i, disc
        for i in range(count):
            track, worst = &self.tracks[near[i], 0], 0
            margin = self.margin_at(near[i], time + seconds / 2)
            for disc in range(self.discs.shape[0]):
                offset = self.discs[disc, 0]
                x, y = a.state.x + offset * a.ahead_x, a.state.y + offset * a.ahead_y
                own_x, own_y = b.state.x + offset * b.ahead_x - x, b.state.y + offset * b.ahead_y - y
                x, y = track[0] + time * track[2] - x, track[1] + time * track[3] - y
                dx, dy = seconds * track[2] - own_x, seconds * track[3] - own_y
                share = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
                dx, dy = x + share * dx, y + share * dy
                distance = sqrt(dx * dx + dy * dy)
                depth = 1 - (distance - self.discs[disc, 1] - track[4]) / margin
                if depth > 0:
                    distance = max((own_x * x + own_y * y) / sqrt(x * x + y * y + 1e-12), 0.0)
                    worst = max(worst, depth * depth * (1 + self.risk.approach * distance / seconds))
            total += worst
        return total

    cdef inline int steps_of(self, const MotionState* a, const MotionState* b, int layer) noexcept nogil:
        """Into how many straight pieces a step is cut. The first, which get driven, are finest."""
        cdef double cells = max(a.speed, b.speed) / self.cell, rate = max(fabs(a.turn_rate), fabs(b.turn_rate))
        return <int>ceil(DURATIONS[layer] * max(cells / 5, rate / 0.3, 10.0 if layer < 2 else 1.0) - 1e-9)

    cdef bint trace(self, const MotionState* start, MotionState* end, int layer) noexcept nogil:
        """Whether the step passes the collision check. It also puts `end` exactly where it ends."""
        cdef int steps = self.steps_of(start, end, layer), step
        cdef MotionState at = start[0], following
        cdef Point a, b
        for step in range(steps):
            following = _towards(at, end, DURATIONS[layer] / steps, steps - step)
            a = point(at.x / self.cell, at.y / self.cell)
            b = point(following.x / self.cell, following.y / self.cell)
            if not (on_map(&self.terrain, a) and on_map(&self.terrain, b)):
                return False
            if not box_is_free(&self.terrain, a, b) and not (
                motion_is_clear(&self.terrain, &self.body, a, at.yaw, b, following.yaw, self.margin)
                if self.body.count
                else disc_is_clear(&self.terrain, a, b, self.margin)
            ):
                return False
            at = following
        end.x, end.y, end.yaw = at.x, at.y, at.yaw
        return True


cdef inline MotionState _towards(
    MotionState at, const MotionState* end, double seconds, int steps_left
) noexcept nogil:
    """One piece of a step, over which both speeds change evenly to those of `end`."""
    cdef double speed = at.speed + (end.speed - at.speed) / steps_left
    cdef double rate = at.turn_rate + (end.turn_rate - at.turn_rate) / steps_left
    cdef double turn = seconds * (at.turn_rate + rate) / 2, travel = seconds * (at.speed + speed) / 2
    at.x, at.y = at.x + travel * cos(at.yaw + turn / 2), at.y + travel * sin(at.yaw + turn / 2)
    at.yaw, at.speed, at.turn_rate = at.yaw + turn, speed, rate
    return at
