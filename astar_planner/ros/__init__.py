"""Nodes, messages and parameters: the only folder that imports ROS."""
