"""The parts of `planner_node` and `follower_node`, which drive a robot without Nav2."""
