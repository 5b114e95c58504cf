from astar_planner.planners._frontier cimport Frontier
from astar_planner.planners._kernel cimport Kernel


cdef class Search(Kernel):
    cdef Frontier frontier
