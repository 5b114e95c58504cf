# Every parameter of planner_node, at its default. Copy this file, edit it, and run
#   ros2 launch astar_planner planner.launch.py params_file:=my_planner.yaml
# Each can also be changed while the node runs:
#   ros2 param set /planner_node robot_radius 0.3

/**:  # any namespace
  ros__parameters:
    planner: astar

    # The robot. Set its real size: no other setting matters as much.
    robot_radius: 0.22  # m
    # An outline replaces the radius. Keep the quotes:
    # "[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]"
    footprint: ""
    footprint_padding: auto  # m all round; auto is one map cell
    robot_base_frame: base_link

    # The costmap
    inflation_radius: 0.55  # m from an obstacle within which cells cost more
    cost_scaling_factor: 3.0  # how fast that cost falls, per m
    lethal_cost_threshold: 65  # lowest map value that counts as an obstacle
    allow_unknown: true  # cross unknown cells, at the highest cost

    # The search
    cost_travel_multiplier: 2.0  # 0 gives the shortest path; more keeps further from walls
    smooth_path: true
    tolerance: 0.0  # m from a blocked or unreachable goal at which a path may end
    max_planning_time: 30.0  # s

    # Inputs
    transform_tolerance: 1.0  # s to wait for a transform
    max_pose_age: 5.0  # s; no plan is made from an older TF pose. 0 accepts any
    map_subscribe_transient_local: true  # false for a map publisher that is volatile
