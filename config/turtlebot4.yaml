# TurtleBot4, for all three nodes. docs/settings.md lists what else can be set.

/**:
  ros__parameters:
    robot: turtlebot4  # for simulator_node
    robot_radius: 0.175  # m
    self_filter_radius: 0.16  # m; its lidar may see the posts of its tower
    robot_base_frame: base_link
    tolerance: 0.2  # m from a goal that is too near something
    desired_linear_vel: 0.3  # m/s
    max_angular_vel: 1.0  # rad/s
    enable_stamped_cmd_vel: true  # on Humble, the launch files turn this off
