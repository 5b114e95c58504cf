"""Lazy Theta* with costs: a cell's parent may be any cell that it can see.

Nash, Koenig and Tovey, "Lazy Theta*: Any-Angle Path Planning and Path Length Analysis in 3D", 2010.

A cell is queued on a guess: that the line from its neighbour's parent is open, and costs about what
the line to that neighbour did. The line is walked when the cell comes up. Unlike in the paper, a
cell that turns out more expensive is queued again, as with costs a guess can be far out.

An A* from the goal runs first. Its costs are the heuristic, and only the cells that it has reached
are tried as corners.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t

from astar_planner.costmap.collision cimport is_shortcut_clear
from astar_planner.costmap.free_floor cimport Pieces, next_with_cost, pieces_of
from astar_planner.costmap.terrain cimport MAX_OPEN, Point, cost_along, distance, point
from astar_planner.planners.grid._kernel cimport (
    FINISHED, OUT_OF_MEMORY, UNFINISHED, HeapKernel, Kernel, KernelStatus, open_cell,
)
from astar_planner.planners.grid.steps cimport FREE_STRAIGHT, Edges, blocked, edges_of
from astar_planner.search.indexed_heap cimport Vertex, heap_remove, heap_reserve

cdef enum:
    SAME_COST = 16  # in units of g, for rounding
    SHORT_SEARCH = 6000  # expansions; an A* that takes fewer leaves time for the safe share
    EXPANSION_WORK = 8  # in A*'s expansions; a piece of a line takes about one

# The heuristic's share of the cost on the grid, which is up to 8% more than at any angle. The first
# never overestimates. The second is several times as quick, for a path that costs 0.3% more.
cdef double SAFE_SHARE = 0.9238, QUICK_SHARE = 0.975


@cython.final
cdef class ThetaSearch(HeapKernel):
    """A vertex's link is its parent, negated while the line from there is only a guess."""

    cdef double cost_factor  # of a cell's cost, in cells of length
    cdef double radius  # of a round robot, or 0
    cdef int64_t work
    cdef Kernel backward  # the A*
    cdef double share  # 0 until that has ended

    def __cinit__(self, bordered, double cost_weight, double radius, Kernel backward):
        self.radius, self.backward = radius, backward
        self.prepare_heap(bordered, cost_weight)
        self.cost_factor = cost_weight / MAX_OPEN

    def take_changes(self, box):
        self.backward.take_changes(box)

    def begin(self, start, goal):
        self.backward.begin(goal, start)
        self.share = 0
        HeapKernel.begin(self, start, goal)

    def reached(self):
        return self.backward.reached() | HeapKernel.reached(self)

    def bound(self):
        return None

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        cdef Py_ssize_t cell
        cdef Edges edges
        cdef KernelStatus progress
        cdef int64_t before = self.backward.expanded
        if not self.share:
            progress = self.backward.expand(budget)
            self.expanded += self.backward.expanded - before
            if progress != FINISHED or self.to_goal(self.start_cell) >= self.backward.span:
                return progress
            self.share = SAFE_SHARE if self.backward.expanded < SHORT_SEARCH else QUICK_SHARE
        self.work = 0
        while self.heap.size:
            if self.work >= budget:
                return UNFINISHED
            if not heap_reserve(&self.heap, 8):
                return OUT_OF_MEMORY
            self.work += EXPANSION_WORK
            cell = self.heap.items[1].cell
            edges = edges_of(&self.terrain, &self.steps, cell)
            if self.heap.vertices[cell].link < 0:
                self.set_vertex(cell, &edges)
            elif cell == self.goal_cell:
                break
            else:
                heap_remove(&self.heap, cell)
                self.offer_parent(cell, &edges)
                self.expanded += 1
        return FINISHED

    cdef void set_vertex(self, Py_ssize_t cell, const Edges* edges) noexcept nogil:
        """Replaces a guess with the truth: the line, or else a step from an expanded neighbour."""
        cdef Py_ssize_t parent = -self.heap.vertices[cell].link
        cdef double line = self.line_cost(parent, cell)
        cdef int64_t g = 0, through
        cdef int i
        if line < INFINITY:
            g = self.heap.vertices[parent].g + in_units(line)
        for i in range(8):
            if self.is_closed(edges.cells[i]) and edges.costs[i] < blocked():
                through = self.heap.vertices[edges.cells[i]].g + edges.costs[i]
                if through < g - SAME_COST:
                    g, parent = through, edges.cells[i]
        self.heap.vertices[cell].link = parent
        self.put(cell, g)

    cdef void offer_parent(self, Py_ssize_t cell, const Edges* edges) noexcept nogil:
        cdef Py_ssize_t parent = self.heap.vertices[cell].link, other
        cdef Point eye = self.centre(parent)
        cdef double length = distance(eye, self.centre(cell)), longer, weight
        cdef int64_t g, free_g
        cdef int i
        for i in range(8):
            other = edges.cells[i]
            if edges.costs[i] >= blocked() or self.is_closed(other):
                continue
            if self.to_goal(other) >= self.backward.span:
                continue
            longer = distance(eye, self.centre(other)) - length
            weight = 1 + self.cost_factor * self.terrain.cells[other]
            free_g = self.heap.vertices[parent].g + in_units(length + longer)
            g = max(self.heap.vertices[cell].g + in_units(longer * weight), free_g)
            g = min(g, self.heap.vertices[cell].g + edges.costs[i])
            if g < self.heap.vertices[other].g - SAME_COST:
                self.heap.vertices[other].link = -parent
                self.put(other, g)

    cdef inline void put(self, Py_ssize_t cell, int64_t g) noexcept nogil:
        cdef double h = distance(self.centre(cell), point(self.goal_x - 0.5, self.goal_y - 0.5))
        cdef int64_t by_the_grid = <int64_t>(self.share * self.to_goal(cell))
        open_cell(&self.heap, cell, g, g + max(in_units(h), by_the_grid))

    cdef inline int64_t to_goal(self, Py_ssize_t cell) noexcept nogil:
        return self.backward.records[cell, 0] - self.backward.zero

    cdef double line_cost(self, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
        """Infinite unless it keeps the margin that smoothing does."""
        cdef Point a = self.centre(second), b = self.centre(first)  # what blocks it is near
        cdef Pieces pieces = pieces_of(a, b)
        cdef double cost = distance(a, b)
        self.work += pieces.count
        while next_with_cost(&self.terrain, &pieces, &a, &b):
            if not is_shortcut_clear(&self.terrain, a, b, 0, 0, self.radius):
                return INFINITY
            cost += self.cell_cost(a, b)
        return cost

    cdef double step_cost(self, Py_ssize_t cell, Py_ssize_t before) noexcept nogil:
        cdef Point a = self.centre(cell), b = self.centre(before)
        return distance(a, b) + self.cell_cost(a, b)

    cdef inline double cell_cost(self, Point a, Point b) noexcept nogil:
        return self.cost_factor * cost_along(&self.terrain, a, b) if self.cost_factor else 0

    cdef Py_ssize_t parent(self, Py_ssize_t cell) noexcept nogil:
        return self.heap.vertices[cell].link

    cdef inline bint is_closed(self, Py_ssize_t cell) noexcept nogil:
        cdef const Vertex* vertex = &self.heap.vertices[cell]
        return vertex.g - self.zero < self.span and not vertex.place

    cdef inline Point centre(self, Py_ssize_t cell) noexcept nogil:
        cdef Py_ssize_t y = <uint32_t>cell // <uint32_t>self.terrain.stride
        return point(cell - y * self.terrain.stride - 0.5, y - 0.5)


cdef inline int64_t in_units(double cells) noexcept nogil:
    return <int64_t>(cells * <double>FREE_STRAIGHT)
