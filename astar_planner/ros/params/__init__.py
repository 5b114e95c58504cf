"""Reads ROS parameters and parameter files, ours and Nav2's, as settings."""
