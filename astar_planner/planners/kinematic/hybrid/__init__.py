"""Hybrid A*: a search over arcs, straights and turns on the spot."""
