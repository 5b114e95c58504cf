# A small robot that explores with SLAM. docs/recipes.md says what to tune first.

/**:
  ros__parameters:
    robot_radius: 0.18  # m
    desired_linear_vel: 0.22  # m/s
    max_angular_vel: 0.8  # rad/s, so that the scans match

    allow_unknown: true
    plan_beyond_map: true
    planning_range: 15.0  # m beyond the map
    tolerance: 0.75  # m, as a goal in unknown space may lie in a wall
    max_route_deviation: 0.75  # m, for loop closures
    max_wait: 0.0  # a wall that the map still lacks does not go away
