"""Hybrid A*: paths of arcs, straights and turns on the spot. Kernels work in cells."""
