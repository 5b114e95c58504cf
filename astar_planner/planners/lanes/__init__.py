"""Paths that keep to the lanes of a route graph."""
