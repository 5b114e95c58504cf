# Laid out as Nav2's own files are, with a planner of each kind.
bt_navigator:
  ros__parameters:
    default_server_timeout: 20

planner_server:
  ros__parameters:
    expected_planner_frequency: 20.0
    planner_plugins: ["GridBased", "Exact", "Car"]
    GridBased:
      plugin: "nav2_navfn_planner::NavfnPlanner"
      tolerance: 0.5
      use_astar: false
    Exact:
      plugin: "nav2_smac_planner/SmacPlanner2D"
      tolerance: 0
      allow_unknown: false
      max_planning_time: 30.0
    Car:
      plugin: "nav2_smac_planner::SmacPlannerHybrid"
      motion_model_for_search: "REEDS_SHEPP"
      minimum_turning_radius: 0.6
      max_planning_time: 60.0

global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.22
      resolution: 0.05
      publish_frequency: 10.0
      track_unknown_space: true
      plugins: ["walls", "lidar", "berth"]
      filters: ["keepout_filter", "speed_filter"]
      walls:
        plugin: "nav2_costmap_2d::StaticLayer"
      lidar:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        observation_sources: front
        front:
          topic: scan
          clearing: True
          data_type: "LaserScan"
      berth:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.7
        cost_scaling_factor: 3.0
      keepout_filter:
        plugin: "nav2_costmap_2d::KeepoutFilter"
        enabled: KEEPOUT_ZONE_ENABLED
        filter_info_topic: "keepout_info"
        override_lethal_cost: true
        lethal_override_cost: 200
      speed_filter:
        plugin: "nav2_costmap_2d::SpeedFilter"
        filter_info_topic: "speed_info"
