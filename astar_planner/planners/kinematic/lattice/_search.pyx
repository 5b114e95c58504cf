"""Weighted A* on a state lattice (Pivtoraiko, Knepper and Kelly, 2009).

Curves join the exact start to the states round it, and the states near the goal to the exact goal.

A primitive pays for its cells along its steps on the grid. So the 2D cost to the goal, over the
most by which such steps overstate a length, never falls by more than a primitive costs. That makes
the heuristic consistent, and no key that comes off the queue exceeds the weight times the optimum.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI_2, M_SQRT2, fabs, hypot, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport LETHAL, MAX_OPEN, index_of, on_map, point
from astar_planner.planners.kinematic._curves cimport (
    ANY, CURVES_TRIED, EXACT, Curve, CurveTarget, best_curves,
)
from astar_planner.planners.kinematic._motion_checker cimport MotionChecker
from astar_planner.planners.kinematic._obstacle_heuristic cimport HEURISTIC_SLICE, CostToGoal
from astar_planner.planners.kinematic._segments cimport (
    CellPose, MotionRules, Segment, is_negligible, motion_cost_of, moved, rows_of, segment, wrapped,
)
from astar_planner.planners.kinematic.lattice._control_set cimport (
    Cells, Control, ControlSet, Offset,
)
from astar_planner.planners.kinematic.lattice._states cimport (
    CLOSED, ESTIMATED, EVALUATED, LatticeNode, NodeTable, LatticeState, is_reached_below,
    reserve_node, slot_of,
)
from astar_planner.search.bounded_memory cimport BinaryHeap, heap_pop, heap_push, least_key

cdef enum:
    AFTER_A_PATH = 48  # expansions, as the first path may graze what the search would avoid


@cython.final
cdef class LatticeSearch:
    cdef MotionChecker checker
    cdef ControlSet controls
    cdef CostToGoal heuristic
    cdef MotionRules plain_model  # with no penalties, so that its best curve is a lower bound
    cdef CellPose start
    cdef CurveTarget target
    cdef NodeTable table
    cdef BinaryHeap queue
    cdef int64_t allowance, last_expansion
    cdef double weight, analytic_range, least_h, highest_key
    cdef int32_t best_node
    cdef Curve best_curve
    cdef readonly double cost
    cdef readonly int64_t expanded, stalled
    cdef readonly bint is_finished, is_out_of_memory

    def __cinit__(
        self,
        MotionChecker checker,
        ControlSet controls,
        CostToGoal heuristic,
        CellPose start,
        CurveTarget target,
        double weight,
        double analytic_range,
        int64_t allowance,
    ):
        self.checker, self.controls, self.heuristic = checker, controls, heuristic
        self.start, self.target, self.allowance = start, target, allowance
        self.weight, self.analytic_range = weight, analytic_range
        self.least_h = self.cost = INFINITY
        self.plain_model = checker.model
        self.plain_model.reverse_penalty = self.plain_model.non_straight_penalty = 1
        self.plain_model.change_penalty = 0
        self.plain_model.radius = 0.999 * min(checker.model.radius, controls.tightest_radius)
        with nogil:
            self.join_goal(-1, start, segment(0, 0), 0, 0)
            self.join_start()

    def __dealloc__(self):
        free(self.table.nodes)
        free(self.table.slots)
        free(self.queue.items)

    @property
    def bound(self):
        if self.is_finished and (self.weight == 1 or not self.queue.size):
            return 1.0
        bound = max(self.weight * self.cost / max(self.highest_key, 1e-9), 1.0)
        return min(bound, self.weight) if self.is_finished else bound

    def beat(self, double cost):
        self.cost = min(self.cost, cost)

    def advance(self, int64_t steps):
        with nogil:
            while steps > 0 and not (self.is_finished or self.is_out_of_memory):
                steps -= self.take_step()

    def path(self):
        cdef int32_t index = self.best_node
        cdef const Control* control
        cdef Curve first
        moves = rows_of(self.best_curve.segments, self.best_curve.count)[::-1]
        while index >= 0 and self.table.nodes[index].parent >= 0:
            control = self.controls.controls + self.table.nodes[index].control
            moves += rows_of(control.moves, control.move_count)[::-1]
            index = self.table.nodes[index].parent
        if index >= 0:
            self.cost_from_start(self.table.nodes[index].state, &first)
            moves += rows_of(first.segments, first.count)[::-1]
        return np.array(moves[::-1]).reshape(-1, 3)

    cdef int take_step(self) noexcept nogil:
        """Deals with one queued node, and returns how many steps that counts for."""
        if not self.queue.size:
            self.is_finished = True
            return 1
        cdef float key = least_key(&self.queue)
        self.highest_key = max(self.highest_key, key)
        if self.highest_key >= self.cost and self.expanded >= self.last_expansion:
            self.is_finished = True
            return 1
        cdef int32_t index = heap_pop(&self.queue)
        cdef LatticeNode* node = self.table.nodes + index
        cdef int64_t before = self.heuristic.expanded
        if self.is_dominated(node.state, node.g):
            return 1
        if node.stage == ESTIMATED:
            self.evaluate(node)
        if node.stage != CLOSED and node.g + node.h < self.cost:
            if node.stage == ESTIMATED or self.key_of(node) > key:
                self.enqueue(index)
            else:
                self.expand(index)
        return 1 + (self.heuristic.expanded - before) // 64

    cdef inline CellPose pose_of(self, LatticeState state) noexcept nogil:
        return CellPose(state.x + 0.5, state.y + 0.5, self.controls.yaws[state.heading])

    cdef inline float key_of(self, const LatticeNode* node) noexcept nogil:
        return node.g + self.weight * node.h

    cdef inline void enqueue(self, int32_t index) noexcept nogil:
        cdef float key = self.key_of(self.table.nodes + index)
        if not heap_push(&self.queue, key, index, &self.allowance):
            self.is_out_of_memory = True

    cdef inline double estimate(self, LatticeState state) noexcept nogil:
        cdef double dx = state.x + 0.5 - self.target.pose.x, dy = state.y + 0.5 - self.target.pose.y
        cdef double on_the_grid = self.heuristic.lower_bound(state.x, state.y)
        return max(on_the_grid / self.controls.octile_excess, sqrt(dx * dx + dy * dy))

    cdef void evaluate(self, LatticeNode* node) noexcept nogil:
        """Raises its heuristic to the 2D cost and, near the goal, to a car's shortest curve."""
        cdef int settled = self.heuristic.settle(node.state.x, node.state.y, HEURISTIC_SLICE, True)
        cdef double most = 2 * self.analytic_range  # a cap, unlike a cut-off, keeps it consistent
        cdef Curve curve
        self.is_out_of_memory |= settled < 0
        node.h = self.estimate(node.state)
        if settled <= 0:
            return
        node.stage = EVALUATED
        if node.h < most and not self.plain_model.turns_in_place and self.target.headings != ANY:
            curve.motion_cost = most
            best_curves(
                &self.plain_model, segment(0, 0), self.pose_of(node.state), self.target, most,
                &curve, 1,
            )
            node.h = max(node.h, curve.motion_cost)

    cdef void expand(self, int32_t index) noexcept nogil:
        cdef LatticeNode node = self.table.nodes[index]  # a copy, as the table may move
        cdef Segment arrival = segment(node.state.gear, node.state.steer)
        cdef Py_ssize_t number
        self.table.nodes[index].stage = CLOSED
        self.expanded += 1
        self.stalled += 1
        if node.h < self.least_h - 0.5:
            self.least_h, self.stalled = node.h, 0
        if self.is_near_goal(self.pose_of(node.state)):
            self.join_goal(index, self.pose_of(node.state), arrival, node.g, node.h)
        for number in range(
            self.controls.first[node.state.heading], self.controls.first[node.state.heading + 1]
        ):
            self.follow(index, node.state, number, arrival, node.g)

    cdef void follow(
        self, int32_t parent, LatticeState state, Py_ssize_t number, Segment before, double g
    ) noexcept nogil:
        cdef const Control* control = self.controls.controls + number
        cdef Offset end = control.line.offsets[control.line.count - 1]
        cdef LatticeState child
        cdef Py_ssize_t i
        if not (
            on_map(&self.checker.centres, point(state.x + control.low.x, state.y + control.low.y))
            and on_map(
                &self.checker.centres, point(state.x + control.high.x, state.y + control.high.y)
            )
        ):
            return
        for i in range(control.move_count):
            g += motion_cost_of(&self.checker.model, before, control.moves[i])
            before = control.moves[i]
        child = self.arrived(state.x + end.x, state.y + end.y, control.end, before)
        if self.would_improve(child, g):
            g += self.cell_cost(state, control)
            if self.would_improve(child, g) and self.is_clear(state, control):
                self.set_node(child, g, parent, number)

    cdef inline LatticeState arrived(self, int x, int y, int heading, Segment last) noexcept nogil:
        if not (self.checker.model.change_penalty and last.length) or is_negligible(last):
            return LatticeState(x, y, heading, 0, 0)
        cdef int steer = (last.turn > 0) - (last.turn < 0)
        return LatticeState(x, y, heading, 1 if last.length > 0 else -1, steer)

    cdef double cell_cost(self, LatticeState state, const Control* control) noexcept nogil:
        cdef const uint8_t* here = self.checker.centres.cells
        cdef const Offset* line = control.line.offsets
        cdef Py_ssize_t stride = self.checker.centres.stride, i
        cdef CellPose pose = self.pose_of(state)
        cdef double total = 0
        here += index_of(&self.checker.centres, state.x, state.y)
        if _worst(here, stride, control.crossed) > MAX_OPEN:
            return INFINITY
        if self.checker.rules:  # they depend on the exact direction
            for i in range(control.move_count):
                total += self.checker.trace(pose, control.moves[i], INFINITY, False)
                pose = moved(pose, control.moves[i])
            return total
        for i in range(1, control.line.count):
            total += (
                here[line[i - 1].y * stride + line[i - 1].x] + here[line[i].y * stride + line[i].x]
            ) * (M_SQRT2 if line[i].x != line[i - 1].x and line[i].y != line[i - 1].y else 1.0)
        return total / 2 * control.length_share * self.checker.cost_factor

    cdef inline bint is_clear(self, LatticeState state, const Control* control) noexcept nogil:
        cdef Py_ssize_t cell = index_of(&self.checker.terrain, state.x, state.y)
        return _worst(
            self.checker.terrain.cells + cell, self.checker.terrain.stride, control.swept
        ) < LETHAL

    cdef inline bint would_improve(self, LatticeState state, double g) noexcept nogil:
        if g >= self.cost:
            return False
        if not reserve_node(&self.table, &self.allowance):
            self.is_out_of_memory = True
            return False
        cdef int32_t index = slot_of(&self.table, state)[0] - 1
        cdef const LatticeNode* known = self.table.nodes + max(index, 0)
        if index >= 0 and (g >= known.g or known.stage == CLOSED):
            return False
        return not self.is_dominated(state, g)

    cdef inline bint is_dominated(self, LatticeState state, double g) noexcept nogil:
        """Whether another arrival is cheaper even if it has to pay for a change."""
        return is_reached_below(&self.table, state, g - self.checker.model.change_penalty)

    cdef void set_node(
        self, LatticeState state, double g, int32_t parent, int control
    ) noexcept nogil:
        cdef int32_t* slot = slot_of(&self.table, state)
        cdef LatticeNode* node = self.table.nodes + (slot[0] - 1 if slot[0] else self.table.count)
        if not slot[0]:
            self.table.count += 1
            slot[0], node.state, node.stage = self.table.count, state, ESTIMATED
            node.h = self.estimate(state)
        node.g, node.parent, node.control = g, parent, control
        if node.h < INFINITY:
            self.enqueue(slot[0] - 1)

    cdef inline bint is_near_goal(self, CellPose pose) noexcept nogil:
        cdef double distance = hypot(pose.x - self.target.pose.x, pose.y - self.target.pose.y)
        if self.analytic_range:
            return distance <= self.analytic_range
        return distance + fabs(wrapped(pose.yaw - self.target.pose.yaw)) < 1e-6

    cdef void join_goal(
        self, int32_t index, CellPose pose, Segment before, double g, double h
    ) noexcept nogil:
        """From far off, only by a curve that meets no cost. None costs less than the heuristic."""
        cdef double most = INFINITY if self.is_near_goal(pose) else 0
        cdef Curve curve
        if not (most or self.analytic_range):
            return
        cdef double cost = g + max(
            h, self.best_curve_cost(pose, before, self.target, self.cost - g, most, &curve)
        )
        if cost < self.cost:
            if self.cost == INFINITY:
                self.last_expansion = self.expanded + AFTER_A_PATH
            self.cost, self.best_node, self.best_curve = cost, index, curve

    cdef void join_start(self) noexcept nogil:
        """To its own cell, and for each heading to a cell that is just far enough to line up on."""
        cdef const MotionRules* model = &self.checker.model
        cdef double run = 1 + sqrt(3 * model.radius), turn, least_turn = INFINITY
        cdef int heading, gear, nearest = 0
        cdef CellPose turned
        for heading in range(self.controls.headings):
            turn = wrapped(self.controls.yaws[heading] - self.start.yaw)
            if fabs(turn) < least_turn:
                least_turn, nearest = fabs(turn), heading
            if not self.analytic_range:
                continue
            for gear in range(-1 if model.allows_reverse else 1, 2, 2):
                if model.radius and fabs(turn) <= M_PI_2:
                    turned = moved(self.start, segment(gear * model.radius * fabs(turn), turn))
                    self.enter_at(moved(turned, segment(gear * run, 0)), heading)
                if model.turns_in_place:
                    turned = moved(self.start, segment(0, turn))
                    self.enter_at(moved(turned, segment(gear * run, 0)), heading)
        self.enter_at(self.start, nearest)

    cdef void enter_at(self, CellPose near, int heading) noexcept nogil:
        cdef Curve curve
        if not on_map(&self.checker.centres, point(near.x, near.y)):
            return
        cdef LatticeState state = LatticeState(<int>near.x, <int>near.y, heading, 0, 0)
        cdef double g = self.cost_from_start(state, &curve)
        if g < INFINITY and curve.count:
            state = self.arrived(state.x, state.y, heading, curve.segments[curve.count - 1])
        if self.would_improve(state, g):
            self.set_node(state, g, -1, -1)

    cdef double cost_from_start(self, LatticeState state, Curve* curve) noexcept nogil:
        cdef CurveTarget target = CurveTarget(self.pose_of(state), EXACT)
        return self.best_curve_cost(self.start, segment(0, 0), target, INFINITY, INFINITY, curve)

    cdef double best_curve_cost(
        self, CellPose pose, Segment before, CurveTarget target, double most, double most_in_cells,
        Curve* best,
    ) noexcept nogil:
        """That of the cheapest one that is clear; infinite if none is within those limits."""
        cdef Curve curves[CURVES_TRIED]
        cdef double least = INFINITY, cost
        cdef int i
        for i in range(
            best_curves(&self.checker.model, before, pose, target, most, curves, CURVES_TRIED)
        ):
            cost = curves[i].motion_cost
            if cost >= most:
                break
            cost += self.checker.curve_cell_cost(pose, &curves[i], min(most - cost, most_in_cells))
            if cost < most:
                least = most = cost
                best[0] = curves[i]
        return least


cdef inline uint8_t _worst(const uint8_t* here, Py_ssize_t stride, Cells cells) noexcept nogil:
    cdef uint8_t worst = 0
    cdef Py_ssize_t i
    for i in range(cells.count):
        worst = max(worst, here[cells.offsets[i].y * stride + cells.offsets[i].x])
    return worst
