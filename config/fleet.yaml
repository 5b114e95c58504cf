# An example for fleet_node. docs/settings.md lists what else can be set.

fleet_node:
  ros__parameters:
    robots: [ada, bob, cart]  # their namespaces
    path_output: plan  # for follower_node; follow_path for Nav2's controller

    # For each robot that has no value of its own.
    robot_radius: 0.22  # m
    desired_linear_vel: 0.22  # m/s
    max_angular_vel: 1.0  # rad/s

    cart:
      footprint: "[[0.45, 0.3], [-0.45, 0.3], [-0.45, -0.3], [0.45, -0.3]]"
      desired_linear_vel: 1.2
