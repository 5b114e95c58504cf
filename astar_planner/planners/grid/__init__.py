"""Planners that search the grid and ignore heading: one module an algorithm, beside its kernel."""
