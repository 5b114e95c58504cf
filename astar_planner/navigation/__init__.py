"""When to plan again, and which route to keep. Needs no ROS."""
