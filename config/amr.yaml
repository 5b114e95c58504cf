# A warehouse robot of 0.9 x 0.6 m, for all three nodes. docs/settings.md lists what else can be set.

/**:
  ros__parameters:
    robot: amr  # for simulator_node
    footprint: "[[0.45, 0.3], [-0.45, 0.3], [-0.45, -0.3], [0.45, -0.3]]"
    robot_base_frame: base_link
    tolerance: 0.2  # m from a goal that is too near something
    desired_linear_vel: 1.2  # m/s
    max_linear_accel: 1.0  # m/s²
    max_angular_vel: 1.0  # rad/s
    yaw_tolerance: 0.015  # rad, so that it docks squarely
    enable_stamped_cmd_vel: true  # on Humble, the launch files turn this off
