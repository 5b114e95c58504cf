"""A search in space and time over a differential drive's accelerations, along a route.

Like safe-interval path planning, it finds when to pass each moving obstacle. But a prediction is a
cost that grows with the risk, and not a wall, so there is always a least bad way, also when someone
walks straight at the robot. Each layer is one step in time. Of the states that lie close together
only the best is kept, and "close" grows with time, so that the layer spans all that is in reach.

Positions are in metres along the map's own axes, from its origin. Costs are in seconds.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_2_PI, atan2, ceil, copysign, cos, exp, fabs, lround, sin, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from astar_planner.costmap.collision cimport (
    Footprint, disc_is_clear, footprint_of, motion_is_clear,
)
from astar_planner.costmap.free_floor cimport PIECE, is_on_free_floor
from astar_planner.costmap.terrain cimport (
    LETHAL, MAX_OPEN, Point, Terrain, distance, index_of, on_map, point, terrain_of,
)
from astar_planner.search.bounded_memory cimport BinaryHeap, heap_pop, heap_push

cdef enum:
    LAYERS = 6
    WIDTH = 56  # states kept in each layer
    STEERINGS = 6
    CHILDREN = 3 * STEERINGS
    MOST_CHECKS = 3 * WIDTH  # against the costmap, in each layer
    MOST_TRACKS = 64  # near one state
    BINS = 1 << 13

cdef double DURATIONS[LAYERS]
DURATIONS[:] = [0.3, 0.3, 0.5, 0.6, 0.7, 0.8]
HORIZON = sum([DURATIONS[layer] for layer in range(LAYERS)])
cdef double TURN_RATES[STEERINGS - 1]  # as shares of the fastest; the last one follows the route
TURN_RATES[:] = [0, 0.4, -0.4, 1, -1]

cdef double HASTE = 0.25  # for each second, this share of the time to go, so it puts nothing off
cdef double STEERING_COST = 0.04  # for each rad/s of change
cdef double CELL_WEIGHT = 1.5
# States are ranked with a share of the risk of going straight on for this long. Without it, those
# that turn away in time would be dropped before the danger showed.
cdef double FORESIGHT_SECONDS = 0.8, FORESIGHT_SHARE = 0.7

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
    double approach  # factor for each m/s at which the robot drives at the obstacle
    double contact  # added for a step in which they are expected to touch

cdef struct MotionState:
    double x
    double y
    double yaw
    double speed
    double turn_rate

cdef struct TrackList:
    int indices[MOST_TRACKS]
    int count
    double weight  # of their risk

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
        cdef int64_t column = lround((node.state.x - start.x) / side) & 15
        cdef int64_t row = lround((node.state.y - start.y) / side) & 15
        cdef int64_t heading = lround((node.state.yaw - start.yaw) / (0.1 + 0.5 * time)) & 7
        cdef double pace = node.state.speed / self.limits.speed * (3.5 if time < 1 else 1.9)
        return column << 9 | row << 5 | heading << 2 | <int64_t>pace

    cdef int expand(self, int layer, int index, double time, TimedNode* out) noexcept nogil:
        """Writes its children, for each way to steer and to brake, coast or accelerate."""
        cdef const TimedNode* node = &self.kept[layer][index]
        cdef const MotionState* now = &node.state
        cdef double seconds = DURATIONS[layer], last_speed, rate, speed, travel, angle
        cdef double change = self.limits.turn_acceleration * seconds
        cdef Point chord, ahead
        cdef int count = 0, steering, pedal
        cdef TimedNode* child
        cdef TrackList during, afterwards
        self.find_tracks(now, time, seconds, &during)
        self.find_tracks(now, time, seconds + FORESIGHT_SECONDS, &afterwards)
        during.weight = self.weight_of(time, seconds)
        afterwards.weight = FORESIGHT_SHARE * self.weight_of(time + seconds, FORESIGHT_SECONDS)
        for steering in range(STEERINGS):
            if steering < STEERINGS - 1:
                rate = TURN_RATES[steering] * self.limits.turn_rate
            else:
                rate = self.pursuit(node)
            rate = min(max(rate, now.turn_rate - change), now.turn_rate + change)
            angle = now.yaw + seconds * (now.turn_rate / 3 + rate / 6)
            chord = point(cos(angle), sin(angle))
            angle = now.yaw + seconds * (now.turn_rate + rate) / 2
            ahead, last_speed = point(cos(angle), sin(angle)), -1
            for pedal in range(-1, 2):
                speed = now.speed + pedal * self.limits.acceleration * seconds
                speed = min(max(speed, 0.0), self.limits.speed)
                if speed == last_speed or fabs(rate) * self.limits.turning_radius > speed:
                    continue
                last_speed, travel, child = speed, seconds * (now.speed + speed) / 2, out + count
                child.state.x, child.state.y = now.x + travel * chord.x, now.y + travel * chord.y
                child.state.yaw, child.state.speed, child.state.turn_rate = angle, speed, rate
                child.ahead_x, child.ahead_y = ahead.x, ahead.y
                child.parent, child.progress = index, node.progress
                count += self.evaluate(node, child, time, seconds, &during, &afterwards)
        return count

    cdef inline bint evaluate(
        self,
        const TimedNode* node,
        TimedNode* child,
        double time,
        double seconds,
        const TrackList* during,
        const TrackList* afterwards,
    ) noexcept nogil:
        """Sets the child's cost and its time to go. False if it is of no use."""
        cdef double cost = self.cell_cost(&child.state), speed = child.state.speed
        if cost == INFINITY or not self.estimate(child):
            return False
        child.cost = (
            node.cost
            + cost * seconds * (node.state.speed + speed) / 2 / self.limits.speed
            + HASTE * seconds * child.to_go
            + STEERING_COST * fabs(child.state.turn_rate - node.state.turn_rate)
            + self.risk_of(node, child, time, seconds, during)
        )
        cdef TimedNode onward = child[0]
        onward.state.x += FORESIGHT_SECONDS * speed * child.ahead_x
        onward.state.y += FORESIGHT_SECONDS * speed * child.ahead_y
        child.to_go += self.risk_of(child, &onward, time + seconds, FORESIGHT_SECONDS, afterwards)
        return True

    cdef inline double weight_of(self, double time, double seconds) noexcept nogil:
        return self.risk.weight * seconds * exp(-(time + seconds / 2) / self.risk.fading)

    cdef inline double pursuit(self, const TimedNode* node) noexcept nogil:
        """The turn rate that heads for a point a little way along the route."""
        cdef Point target = self.seen_from(node, min(node.progress + 4, self.route.shape[0] - 1))
        cdef double aside = target.y / max(distance(point(0, 0), target), 0.1)
        if target.x < -0.1:  # or it would not turn at all for a point straight behind
            aside = copysign(1, target.y)
        cdef double rate = 2.5 * aside - 0.4 * node.state.turn_rate
        return min(max(rate, -self.limits.turn_rate), self.limits.turn_rate)

    cdef inline double cell_cost(self, const MotionState* state) noexcept nogil:
        cdef Point at = point(state.x / self.cell, state.y / self.cell)
        if not on_map(&self.centres, at):
            return INFINITY
        cdef Py_ssize_t index = index_of(&self.centres, <Py_ssize_t>at.x, <Py_ssize_t>at.y)
        cdef uint8_t cost = self.centres.cells[index]
        return INFINITY if cost == LETHAL else CELL_WEIGHT * cost / <double>MAX_OPEN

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
        cdef Point target = self.seen_from(node, i)
        cdef double away = distance(point(0, 0), target), left = away + self.route[i, 2]
        cdef double top = self.limits.speed, facing = target.x / max(away, 1e-9)
        if facing < 0:  # the cosine is flat straight behind, where a turn must gain something too
            facing = -M_2_PI * atan2(-target.x, fabs(target.y))
        cdef double lacking = min(top, sqrt(self.limits.acceleration * left)) - node.state.speed
        node.to_go = (
            (left + 0.2 * sqrt(here)) / top
            + lacking * lacking / (2 * self.limits.acceleration * top)
            + (1 - facing) * min(4 * away, 1.0) / self.limits.turn_rate
        )
        return here <= self.limits.deviation * self.limits.deviation

    cdef inline Point seen_from(self, const TimedNode* node, Py_ssize_t i) noexcept nogil:
        """A point of the route, in the robot's own frame."""
        cdef double dx = self.route[i, 0] - node.state.x, dy = self.route[i, 1] - node.state.y
        return point(dx * node.ahead_x + dy * node.ahead_y, dy * node.ahead_x - dx * node.ahead_y)

    cdef inline double squared_distance(self, const TimedNode* node, Py_ssize_t i) noexcept nogil:
        cdef double dx = self.route[i, 0] - node.state.x, dy = self.route[i, 1] - node.state.y
        return dx * dx + dy * dy

    cdef inline double buffer_at(self, Py_ssize_t track, double time) noexcept nogil:
        return self.tracks[track, 5] + self.tracks[track, 6] * time

    cdef void find_tracks(
        self, const MotionState* state, double time, double seconds, TrackList* found
    ) noexcept nogil:
        """Those whose buffer the robot could enter within that long."""
        cdef Py_ssize_t last = self.discs.shape[0] - 1, i
        cdef double body = max(fabs(self.discs[0, 0]), fabs(self.discs[last, 0])) + self.discs[0, 1]
        cdef double speed = state.speed + self.limits.acceleration * seconds / 2
        cdef double middle = time + seconds / 2, reach
        cdef Point velocity, at
        found.count = 0
        for i in range(self.tracks.shape[0]):
            velocity = point(self.tracks[i, 2], self.tracks[i, 3])
            at.x = self.tracks[i, 0] + middle * velocity.x
            at.y = self.tracks[i, 1] + middle * velocity.y
            reach = body + self.tracks[i, 4] + self.buffer_at(i, middle)
            reach += seconds * (min(speed, self.limits.speed) + distance(point(0, 0), velocity) / 2)
            if distance(at, point(state.x, state.y)) < reach and found.count < MOST_TRACKS:
                found.indices[found.count] = i
                found.count += 1

    cdef inline double risk_of(
        self, const TimedNode* a, const TimedNode* b, double time, double seconds,
        const TrackList* near,
    ) noexcept nogil:
        """Of the step from a to b, from each track's least gap to the body during it."""
        cdef double total = 0, worst, offset, buffer, share, gap, depth, approach
        cdef Point start, own, apart, closing
        cdef const double* track
        cdef Py_ssize_t i, disc
        for i in range(near.count):
            track, worst = &self.tracks[near.indices[i], 0], 0
            buffer = self.buffer_at(near.indices[i], time + seconds / 2)
            for disc in range(self.discs.shape[0]):
                offset = self.discs[disc, 0]
                start = point(a.state.x + offset * a.ahead_x, a.state.y + offset * a.ahead_y)
                own.x = b.state.x + offset * b.ahead_x - start.x
                own.y = b.state.y + offset * b.ahead_y - start.y
                apart.x = track[0] + time * track[2] - start.x
                apart.y = track[1] + time * track[3] - start.y
                closing = point(own.x - seconds * track[2], own.y - seconds * track[3])
                share = min(max(_dot(apart, closing) / (_dot(closing, closing) + 1e-12), 0.0), 1.0)
                gap = distance(apart, point(share * closing.x, share * closing.y))
                gap = (gap - self.discs[disc, 1] - track[4]) / buffer
                if gap < 1:
                    depth = (1 - gap) * (1 - gap)
                    depth += self.risk.contact * min(max(0.5 - 2 * gap, 0.0), 1.0)
                    approach = max(_dot(own, apart) / sqrt(_dot(apart, apart) + 1e-12), 0.0)
                    worst = max(worst, depth * (1 + self.risk.approach * approach / seconds))
            total += worst
        return near.weight * total

    cdef inline int steps_of(
        self, const MotionState* a, const MotionState* b, int layer
    ) noexcept nogil:
        """Into how many straight pieces a step is cut. The first, which get driven, are finest."""
        cdef double cells = max(a.speed, b.speed) / self.cell
        cdef double radians = max(fabs(a.turn_rate), fabs(b.turn_rate))
        cdef double per_second = max(cells / (PIECE - 1), radians / 0.3, 10.0 if layer < 2 else 1.0)
        return <int>ceil(DURATIONS[layer] * per_second - 1e-9)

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
            if not is_on_free_floor(&self.terrain, a, point(b.x - a.x, b.y - a.y)) and not (
                motion_is_clear(&self.terrain, &self.body, a, at.yaw, b, following.yaw, self.margin)
                if self.body.count
                else disc_is_clear(&self.terrain, a, b, self.margin)
            ):
                return False
            at = following
        end.x, end.y, end.yaw = at.x, at.y, at.yaw
        return True


cdef inline double _dot(Point a, Point b) noexcept nogil:
    return a.x * b.x + a.y * b.y


cdef inline MotionState _towards(
    MotionState at, const MotionState* end, double seconds, int steps_left
) noexcept nogil:
    """One piece of a step, over which both speeds change evenly to those of `end`."""
    cdef double speed = at.speed + (end.speed - at.speed) / steps_left
    cdef double rate = at.turn_rate + (end.turn_rate - at.turn_rate) / steps_left
    cdef double turn = seconds * (at.turn_rate + rate) / 2
    cdef double travel = seconds * (at.speed + speed) / 2
    at.x, at.y = at.x + travel * cos(at.yaw + turn / 2), at.y + travel * sin(at.yaw + turn / 2)
    at.yaw, at.speed, at.turn_rate = at.yaw + turn, speed, rate
    return at
