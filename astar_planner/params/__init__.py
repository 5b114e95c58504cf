"""Reads ROS parameters and parameter files into settings, for the nodes and the shell alike."""
