"""Occupancy grids and the files that they come in."""
