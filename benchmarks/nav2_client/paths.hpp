// Reads a pose as x y yaw, and measures a path.
#pragma once

#include <cmath>
#include <istream>

#include "nav_msgs/msg/path.hpp"

inline std::istream& operator>>(std::istream& words, geometry_msgs::msg::PoseStamped& stamped) {
  double yaw = 0;
  words >> stamped.pose.position.x >> stamped.pose.position.y >> yaw;
  stamped.header.frame_id = "map";
  stamped.pose.orientation.z = std::sin(yaw / 2);
  stamped.pose.orientation.w = std::cos(yaw / 2);
  return words;
}

inline double length_of(const nav_msgs::msg::Path& path) {
  double length = path.poses.empty() ? NAN : 0;
  for (size_t i = 1; i < path.poses.size(); ++i) {
    const auto &a = path.poses[i - 1].pose.position, &b = path.poses[i].pose.position;
    length += std::hypot(a.x - b.x, a.y - b.y);
  }
  return length;
}
