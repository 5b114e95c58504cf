"""Planners: one module an algorithm, with its private kernel beside it."""
