"""Turns lidar scans and point clouds into observations of the floor plan."""
