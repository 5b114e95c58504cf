"""The search of Hybrid A* (Dolgov, Thrun, Montemerlo and Diebel, 2008), from one end.

It departs from the paper in two ways:

- It has several levels, each with moves and bins half the size of the last. It stays on the
  coarsest while that makes progress, and otherwise gives all of them turns. Open floor is crossed
  in long steps, and tight spots get the fine ones.
- A child is only estimated when it is made. Its move is traced and its heuristic worked out when
  it comes off the queue, which most never do. A move that collides is cut short there.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, M_PI_2, ceil, cos, fabs, floor, log2, sin
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport MAX_OPEN, index_of, on_map, point
from astar_planner.planners.kinematic._curves cimport CURVES_TRIED, Curve, CurveTarget, best_curves
from astar_planner.planners.kinematic._motion_checker cimport MotionChecker
from astar_planner.planners.kinematic._obstacle_heuristic cimport HEURISTIC_SLICE, CostToGoal
from astar_planner.planners.kinematic._segments cimport (
    CellPose, Segment, motion_cost_of, moved, part_of, rows_of, segment, slide,
)
from astar_planner.search.bounded_memory cimport (
    BinaryHeap, HashSet, heap_pop, heap_push, make_room, set_add, set_has,
)

cdef enum:
    MOST_LEVELS = 7
    MOST_MOVES = 11
    COARSE_HEADINGS = 16
    PATIENCE = 48  # expansions without progress on the coarsest level, or after a first path

cpdef enum SearchStatus:
    SEARCHING, FOUND, EXHAUSTED, OUT_OF_MEMORY

cdef double HEURISTIC_WEIGHT = 1.15  # the heuristic's weight; smoothing wins back what it loses
cdef double OCTILE_EXCESS = 1.0824  # the most by which steps on the grid overstate a length
cdef double FINEST_STEP = 0.8  # cells
cdef double FINEST_SWING = 0.4  # cells that a polygon's corner travels in one turn

cdef struct LaidOutMove:
    Segment move
    CellPose end  # from the origin, facing along x

cdef struct Level:
    double bins_a_cell
    double bins_a_radian
    LaidOutMove moves[MOST_MOVES]
    int count

cdef struct SearchNode:
    CellPose pose
    Segment move  # from its parent
    float g
    float h
    int32_t parent
    uint8_t is_traced
    uint8_t is_evaluated


@cython.final
cdef class HybridSearch:
    cdef MotionChecker checker
    cdef CostToGoal heuristic
    cdef CurveTarget target
    cdef SearchNode* nodes
    cdef Py_ssize_t count, capacity
    cdef BinaryHeap queues[MOST_LEVELS]
    cdef HashSet visited
    cdef int64_t allowance
    cdef int levels
    cdef Level grids[MOST_LEVELS]
    cdef double step, analytic_range, first_yaw, least_h
    cdef double best_cost
    cdef int32_t best_node
    cdef Curve best_curve
    cdef int64_t last_expansion
    cdef readonly int64_t expanded, stalled
    cdef readonly SearchStatus status
    cdef readonly CellPose nearest

    def __cinit__(
        self,
        MotionChecker checker,
        CostToGoal heuristic,
        roots,
        CurveTarget target,
        int64_t allowance,
    ):
        cdef CellPose root
        self.checker, self.heuristic = checker, heuristic
        self.target, self.allowance = target, allowance
        self.step = max(checker.model.radius * 2 * M_PI / COARSE_HEADINGS, 3.0)
        cdef double swing = checker.body.radius * 2 * M_PI / COARSE_HEADINGS
        cdef double halvings = log2(max(self.step / FINEST_STEP, swing / FINEST_SWING))
        self.levels = min(1 + <int>ceil(halvings), MOST_LEVELS)
        for level in range(self.levels):
            self.lay_out(level)
        self.analytic_range = 16 * self.step
        self.least_h = self.best_cost = INFINITY
        for root in roots:
            self.first_yaw, self.nearest = root.yaw, root
            self.add_node(-1, root, segment(0, 0), 0)

    def __dealloc__(self):
        free(self.nodes)
        free(self.visited.slots)
        for level in range(MOST_LEVELS):
            free(self.queues[level].items)

    def advance(self, int64_t steps):
        with nogil:
            while steps > 0 and self.status == SEARCHING:
                steps -= self.take_step()
        if self.status != SEARCHING and self.best_cost < INFINITY:
            self.status = FOUND

    @property
    def is_finishing(self):
        return self.best_cost < INFINITY

    def path(self):
        cdef int32_t index = self.best_node
        moves = rows_of(self.best_curve.segments, self.best_curve.count)[::-1]
        while self.nodes[index].parent >= 0:
            moves += rows_of(&self.nodes[index].move, 1)
            index = self.nodes[index].parent
        return np.array(moves[::-1]).reshape(-1, 3)

    cdef int take_step(self) noexcept nogil:
        """Deals with one queued node, and returns how many steps that counts for."""
        cdef int level = self.next_level()
        if level < 0 or (self.best_cost < INFINITY and self.expanded >= self.last_expansion):
            self.status = EXHAUSTED
            return 1
        cdef int32_t index = heap_pop(&self.queues[level])
        cdef SearchNode* node = self.nodes + index
        cdef uint64_t place = self.bin_of(node.pose, level)
        if node.g + node.h / OCTILE_EXCESS >= self.best_cost:
            return 1
        if not set_has(&self.visited, place):
            if not node.is_evaluated:
                return self.evaluate(index, level)
            if not set_add(&self.visited, place, &self.allowance):
                self.status = OUT_OF_MEMORY
            self.expand(index, level)
        if level + 1 < self.levels:
            self.enqueue(index, level + 1)
        return 1

    cdef int next_level(self) noexcept nogil:
        """-1 if every queue is empty."""
        cdef int first = 0, i
        if self.stalled >= PATIENCE:
            first = self.expanded % self.levels
        for i in range(self.levels):
            if self.queues[(first + i) % self.levels].size:
                return (first + i) % self.levels
        return -1

    cdef void lay_out(self, int level) noexcept:
        cdef double turn = 2 * M_PI / (COARSE_HEADINGS << level)
        cdef double step = max(self.step / (1 << level), FINEST_STEP)
        cdef double arc = self.checker.model.radius * turn
        cdef Level* grid = &self.grids[level]
        cdef int gear, side
        grid.bins_a_cell, grid.bins_a_radian = 1 / (0.7 * step), 1 / turn
        for gear in range(-1 if self.checker.model.allows_reverse else 1, 2, 2):
            _add_move(grid, segment(gear * step, 0))
            if arc:
                _add_move(grid, segment(gear * arc, turn))
                _add_move(grid, segment(gear * arc, -turn))
        for side in range(-1, 2, 2):
            if self.checker.model.turns_in_place:
                _add_move(grid, segment(0, side * turn))
            if self.checker.model.moves_sideways:
                _add_move(grid, slide(step, side * M_PI_2))
        if level == 0:
            _add_move(grid, segment(4 * step, 0))

    cdef inline uint64_t bin_of(self, CellPose pose, int level) noexcept nogil:
        """A hash, never 0. Two bins all but never share one, and that would only lose a node."""
        cdef double per_cell = self.grids[level].bins_a_cell
        cdef int64_t headings = COARSE_HEADINGS << level
        cdef double heading = (pose.yaw - self.first_yaw) * self.grids[level].bins_a_radian
        cdef uint64_t column = <uint64_t>(pose.x * per_cell), row = <uint64_t>(pose.y * per_cell)
        cdef int64_t sector = <int64_t>floor(heading + 0.5) & (headings - 1)
        cdef uint64_t rest = sector * MOST_LEVELS + level + 1
        return (column * 0x9E3779B97F4A7C15ULL + row) * 8192 + rest

    cdef inline void enqueue(self, int32_t index, int level) noexcept nogil:
        cdef float key = self.nodes[index].g + HEURISTIC_WEIGHT * self.nodes[index].h
        if not heap_push(&self.queues[level], key, index, &self.allowance):
            self.status = OUT_OF_MEMORY

    cdef void expand(self, int32_t index, int level) noexcept nogil:
        cdef SearchNode node = self.nodes[index]  # a copy, as its children may move the array
        cdef const Level* grid = &self.grids[level]
        cdef double c = cos(node.pose.yaw), s = sin(node.pose.yaw)
        cdef CellPose end
        cdef Segment move
        cdef int i
        self.expanded += 1
        self.stalled += 1
        if node.h < self.least_h - 0.5:
            self.least_h, self.stalled, self.nearest = node.h, 0, node.pose
        for i in range(grid.count):
            move, end = grid.moves[i].move, grid.moves[i].end
            end = CellPose(
                node.pose.x + c * end.x - s * end.y,
                node.pose.y + s * end.x + c * end.y,
                node.pose.yaw + end.yaw,
            )
            self.add_node(
                index, end, move, node.g + motion_cost_of(&self.checker.model, node.move, move)
            )
        if node.parent < 0 and level == self.levels - 1:
            if self.checker.body.count and self.checker.model.radius:
                self.add_gentle_arcs(index, 1 / grid.bins_a_radian)

    cdef void add_gentle_arcs(self, int32_t index, double turn) noexcept nogil:
        """From a pose right beside a wall, any sharper turn swings the tail into it."""
        cdef int gear, side, doublings
        for gear in range(-1 if self.checker.model.allows_reverse else 1, 2, 2):
            for side in range(-1, 2, 2):
                for doublings in range(2, 6):
                    self.add_child(index, segment(gear * self.step * (1 << doublings), side * turn))

    cdef void add_child(self, int32_t parent, Segment move) noexcept nogil:
        cdef const SearchNode* node = self.nodes + parent
        cdef double g = node.g + motion_cost_of(&self.checker.model, node.move, move)
        self.add_node(parent, moved(node.pose, move), move, g)

    cdef void add_node(self, int32_t parent, CellPose pose, Segment move, double g) noexcept nogil:
        cdef int level = 0
        cdef uint8_t cost
        if not on_map(&self.checker.centres, point(pose.x, pose.y)):
            return
        cost = self.checker.centres.cells[
            index_of(&self.checker.centres, <Py_ssize_t>pose.x, <Py_ssize_t>pose.y)
        ]
        while level < self.levels and set_has(&self.visited, self.bin_of(pose, level)):
            level += 1
        if cost > MAX_OPEN or level == self.levels:
            return
        if not make_room(
            <void**>&self.nodes, &self.capacity, self.count + 1, sizeof(SearchNode), &self.allowance
        ):
            self.status = OUT_OF_MEMORY
            return
        cdef SearchNode* node = self.nodes + self.count
        node.pose, node.move, node.parent = pose, move, parent
        node.g = g + self.checker.cost_factor * cost * fabs(move.length) / 2  # until it is traced
        node.h = self.heuristic.estimate(pose.x, pose.y, pose.yaw)
        if node.h == INFINITY:
            return
        node.is_traced, node.is_evaluated = parent < 0, False
        self.count += 1
        self.enqueue(self.count - 1, level)

    cdef int evaluate(self, int32_t index, int level) noexcept nogil:
        """Replaces the node's estimates, and queues it again if it is of use."""
        cdef SearchNode* node = self.nodes + index
        cdef const SearchNode* parent = self.nodes + node.parent
        cdef double cell_cost, motion_cost
        if not node.is_traced:
            cell_cost = self.checker.cell_cost(parent.pose, node.move)
            if cell_cost == INFINITY:
                if self.checker.clear_share:
                    self.add_child(node.parent, part_of(node.move, self.checker.clear_share))
                return 1
            motion_cost = motion_cost_of(&self.checker.model, parent.move, node.move)
            node.g = parent.g + motion_cost + cell_cost
            node.is_traced = True
        cdef int64_t before = self.heuristic.expanded
        cdef int settled = self.heuristic.settle(node.pose.x, node.pose.y, HEURISTIC_SLICE, False)
        if settled < 0:
            self.status = OUT_OF_MEMORY
        node.h = self.heuristic.estimate(node.pose.x, node.pose.y, node.pose.yaw)
        node.is_evaluated = settled == 1
        if node.is_evaluated and node.h < self.analytic_range:
            self.try_analytic_expansion(index)
        if node.h < INFINITY:
            self.enqueue(index, level)
        return 1 + (self.heuristic.expanded - before) // 64

    cdef void try_analytic_expansion(self, int32_t index) noexcept nogil:
        """Also raises the node's heuristic to the motion cost of the best curve."""
        cdef SearchNode* node = self.nodes + index
        cdef Curve curves[CURVES_TRIED]
        cdef double most = self.best_cost - node.g, cost
        cdef int i, count = best_curves(
            &self.checker.model, node.move, node.pose, self.target, most, curves, CURVES_TRIED
        )
        if count or most < INFINITY:
            node.h = max(node.h, curves[0].motion_cost if count else INFINITY)
        for i in range(count):
            cost = node.g + curves[i].motion_cost
            if cost >= self.best_cost:
                return
            cost += self.checker.curve_cell_cost(node.pose, &curves[i], self.best_cost - cost)
            if cost < self.best_cost:
                # The first path may graze what the search would avoid, so it goes on a while.
                if self.best_cost == INFINITY:
                    self.last_expansion = self.expanded + self.expanded // 4 + PATIENCE
                self.best_cost, self.best_node, self.best_curve = cost, index, curves[i]


cdef inline void _add_move(Level* grid, Segment move) noexcept:
    grid.moves[grid.count] = LaidOutMove(move, moved(CellPose(0, 0, 0), move))
    grid.count += 1
