# A cart in a warehouse. docs/recipes.md says what to tune first.

/**:
  ros__parameters:
    footprint: "[[0.45, 0.3], [-0.45, 0.3], [-0.45, -0.3], [0.45, -0.3]]"  # with its load
    footprint_padding: 0.05  # m
    desired_linear_vel: 1.2  # m/s
    max_linear_accel: 1.0  # m/s²
    max_angular_vel: 1.0  # rad/s
    max_reverse_vel: 0.2  # m/s
    minimum_turning_radius: 0.8  # m; it turns on the spot where no such arc fits
    yaw_tolerance: 0.015  # rad, so that it docks squarely

    allow_unknown: false  # the inside of a rack is unknown
    tolerance: 0.2  # m
    keep_to: right
    stop_at_waypoints: true
    waypoint_pause: 5.0  # s

    route_graph: ""  # lanes.geojson
    lane_corridor_width: 2.5  # m
    one_way_zones: ""  # aisles.geojson
    speed_mask: ""  # speed_mask.yaml
    approach_distance: 0.0  # 1.5 m for a trip to a bay
