# TurtleBot3 Burger, for all three nodes. docs/settings.md lists what else can be set.

/**:
  ros__parameters:
    robot: burger  # for simulator_node
    robot_radius: 0.14  # m; the tail reaches furthest from the axle
    robot_base_frame: base_link
    tolerance: 0.2  # m from a goal that is too near something
    desired_linear_vel: 0.22  # m/s
    max_angular_vel: 1.5  # rad/s
    enable_stamped_cmd_vel: true  # on Humble, the launch files turn this off
