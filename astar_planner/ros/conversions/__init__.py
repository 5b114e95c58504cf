"""Converts between ROS messages and the library's types."""
