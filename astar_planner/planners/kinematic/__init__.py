"""Planners that know the robot's heading, footprint and turning radius. Kernels work in cells."""
