"""When to replan, which route to keep, and paths through several goals. Needs no ROS."""
