# Every parameter of planner_node, at its default. Copy this file, edit it, and run
#   ros2 launch astar_planner planner.launch.py params_file:=my_planner.yaml
# Each can also be changed while the node runs:
#   ros2 param set /planner_node robot_radius 0.3

/**:  # any namespace
  ros__parameters:
    # auto is dstar_lite for a round robot, hybrid for a footprint or a car. See docs/planners.md
    # for the others: astar, dijkstra, bidirectional, jps, theta, ara and hierarchical.
    planner: auto

    # The robot. Set its real size: no other setting matters as much.
    robot_radius: 0.22  # m
    # A footprint replaces the radius. Keep the quotes:
    # "[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]"
    footprint: ""
    footprint_padding: auto  # m all round; auto is 0.29 of a cell, or one for a footprint
    robot_base_frame: base_link

    # The costmap
    inflation_radius: auto  # m within which obstacles add cost; auto follows the robot's size
    cost_scaling_factor: 3.0  # how fast that cost decays, per m
    lethal_cost_threshold: 65  # lowest map value that counts as an obstacle
    track_unknown_space: true  # false treats the map's unknown cells as free
    allow_unknown: true  # cross unknown cells, at the highest cost
    inflate_around_unknown: false  # treat unknown cells as obstacles, inflation included
    publish_frequency: 1.0  # Hz at most, for a costmap that has changed

    # The search
    cost_travel_multiplier: 2.0  # 0 gives the shortest path; more keeps further from walls
    smooth_path: true
    tolerance: 0.0  # m from a blocked or unreachable goal at which a path may end
    max_planning_time: 30.0  # s

    # Several goals, and docks. See docs/site.md.
    stop_at_waypoints: false  # true stops at each, on its heading
    waypoint_pause: 0.0  # s at each stop
    approach_distance: 0.0  # m of a last straight along the goal's heading
    approach_backwards: false

    # Traffic rules
    keep_to: none  # or right, left or middle of corridors
    max_corridor_width: 6.0  # m
    one_way_zones: ""  # a GeoJSON file of polygons with a direction
    speed_filter_info_topic: speed_costmap_filter_info  # for a speed mask from Nav2's servers
    speed_mask: ""  # or from a map_server YAML file
    speed_mask_type: percent  # of the top speed; or absolute, in m/s
    speed_mask_base: 100.0  # a cell's limit is the base plus its value times the multiplier
    speed_mask_multiplier: -1.0

    # Lanes
    route_graph: ""  # a GeoJSON file of lanes that paths must follow
    route_graph_origin: ""  # "[x, y, yaw]" of the graph's frame; empty to ask TF
    closed_edges: ""  # their ids, as "12, 13"
    lane_corridor_width: 2.5  # m about a lane, for passing obstacles and rounding corners

    # astar and lattice
    weight: auto  # a path may cost this times the optimum; auto is 1 for astar; .inf is greedy
    # astar only
    connectivity: 8  # or 4
    heuristic: auto  # or octile, manhattan, chebyshev, euclidean or zero
    # ara only
    initial_weight: 3.0  # its first path costs at most this times the optimum

    # lattice only
    lattice_filepath: ""  # Nav2's motion primitives; empty for a set of its own
    allow_sideways: false  # for an omnidirectional robot, with a controller of your own

    # Kinematic planning (hybrid and lattice)
    minimum_turning_radius: 0.4  # m; 0 for straight lines and turns in place only
    turn_in_place: true  # false for a car
    allow_reverse: false
    allow_reverse_escape: true  # back away from the start, as far as the robot must
    goal_heading_mode: DEFAULT  # or BIDIRECTIONAL, or ALL_DIRECTION
    reverse_penalty: 2.0  # factor on the cost of driving backwards
    non_straight_penalty: 1.2  # factor on the cost of driving an arc
    change_penalty: 0.2  # m for changing between forwards and backwards, or left and right turns
    rotation_penalty: 2.5  # turning 22.5 degrees in place costs this times 5 cm
    memory_limit: 100.0  # MB for one search

    # Keeping a route
    switch_margin: 0.5  # m of cost that another route must save to replace a valid one
    replan_period: 0.2  # s between searches for a better route; a blocked one never waits
    max_route_deviation: 0.5  # m from its route at which the robot gets a new one
    xy_goal_tolerance: 0.25  # m from the route's end that counts as arrived
    yaw_goal_tolerance: 0.25  # rad

    # Obstacles that come and go
    obstacle_persistence: 30.0  # s unseen, after which one is only a cost; 0 keeps it for ever
    max_wait: 60.0  # s that it may wait for one to go, to save a long detour
    wait_distance: 1.2  # m before it
    avoid_moving_obstacles: true  # track what moves, and plan in time round it
    personal_space: 0.35  # m that it likes to leave to a moving obstacle
    moving_obstacles_topic: moving_obstacles  # tracks from other nodes, as nav_msgs/Odometry
    moving_obstacle_radius: 0.3  # m, of each of those
    odom_frame: odom  # used if TF has it, so that a jump of localisation moves no track

    # How the robot drives. follower_node reads these too.
    desired_linear_vel: 0.22  # m/s
    max_angular_vel: 1.0  # rad/s
    max_linear_accel: 0.5  # m/s²
    max_angular_accel: 2.0  # rad/s²
    max_reverse_vel: 0.1  # m/s
    lookahead_time: 1.2  # s; raise it if the robot weaves
    slowdown_distance: 0.3  # m of clearance, below which it slows down

    # Without a finished map
    plan_beyond_map: false  # plan to a goal beyond the map, through unknown space
    rolling_window: false  # use no map, but a costmap that moves with the robot
    planning_range: 20.0  # m that the costmap reaches beyond the map, or from the robot
    resolution: 0.05  # m; the rolling window's cells
    global_frame: map  # of the rolling window, or of map_file

    # Saving requests, for `astar-planner plan FILE`
    save_requests: none  # or failed, or all
    request_folder: ""  # empty for ~/.ros/astar_planner
    request_folder_limit: 50.0  # MB; the oldest are deleted

    # Inputs
    map_file: ""  # a map_server YAML file to publish, if nothing else does
    transform_tolerance: 1.0  # s to wait for a transform
    max_pose_age: 5.0  # s; no plan is made from an older TF pose. 0 accepts any
    map_subscribe_transient_local: true  # false for a map publisher that is volatile
    subscribe_to_updates: true  # apply partial updates from map_updates
    mask_topic: keepout_filter_mask  # keep-out zones, if anything publishes them

    # Sensors. Each name gets a section like scan's: for example, "scan rear_scan camera".
    observation_sources: scan
    footprint_clearing_enabled: true  # clear sensed obstacles inside the footprint
    scan:
      topic: ""  # empty for the source's name
      data_type: LaserScan  # or PointCloud2
      sensor_frame: ""  # the sensor's origin; empty for the cloud's frame
      marking: true
      clearing: true
      wall_tolerance: 0.03  # m from a mapped wall within which a return is that wall
      layer: 0  # a source clears only the obstacles of its own layer: 0, 1 or 2
      inf_is_valid: true  # a beam with no return clears the cells along it
      obstacle_min_range: 0.0  # m
      obstacle_max_range: auto  # 2.5 m, or 3.5 s of driving if that is more
      raytrace_min_range: 0.0
      raytrace_max_range: auto  # 3 m, and sensed obstacles as far as a lidar sees
      min_obstacle_height: 0.05  # m in the map's frame, for a cloud or a tilted lidar
      max_obstacle_height: 2.0
