# A delivery robot in a hospital. docs/recipes.md says what to tune first.

/**:
  ros__parameters:
    robot_radius: 0.27  # m
    footprint_padding: 0.03  # m
    desired_linear_vel: 0.7  # m/s
    max_linear_accel: 0.7  # m/s²
    max_angular_vel: 1.0  # rad/s

    allow_unknown: false
    tolerance: 0.5  # m from a goal that a bed stands on
    keep_to: right
    max_corridor_width: 4.0  # m
    personal_space: 0.5  # m
    max_wait: 120.0  # s, for a door or a bed
    wait_distance: 1.5  # m before it
    stop_at_waypoints: true
    waypoint_pause: 30.0  # s at each room
