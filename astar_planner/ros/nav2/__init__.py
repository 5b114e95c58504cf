"""What `planner_server` needs to stand in for Nav2's own, or beside it."""
