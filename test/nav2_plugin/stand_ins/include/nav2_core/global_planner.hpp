// The planners' interface in each release, and the least of the costmap that the plugin uses.
#pragma once

#include <mutex>

#include "ros_types.hpp"

namespace nav2_costmap_2d {
struct Costmap2DROS {
  using Footprint = std::vector<geometry_msgs::msg::Point>;
  Costmap2DROS* getCostmap() { return this; }
  std::mutex* getMutex() { return &mutex; }
  unsigned char* getCharMap() { return cells.data(); }
  unsigned getSizeInCellsX() const { return width; }
  unsigned getSizeInCellsY() const { return cells.size() / width; }
  double getResolution() const { return resolution; }
  double getOriginX() const { return x; }
  double getOriginY() const { return y; }
  std::string getGlobalFrameID() const { return "map"; }
  Footprint getUnpaddedRobotFootprint() const { return footprint; }
  Footprint getRobotFootprint() const { return footprint; }

  std::mutex mutex;
  std::vector<unsigned char> cells;
  unsigned width;
  double resolution, x, y;
  Footprint footprint{{0.3, 0.2}, {-0.3, 0.2}, {-0.3, -0.2}, {0.3, -0.2}};
};
}  // namespace nav2_costmap_2d

#if NAV2_MINOR_VERSION >= 5
namespace nav2 {
struct LifecycleNode : rclcpp_lifecycle::LifecycleNode {
  using WeakPtr = std::weak_ptr<LifecycleNode>;
};
struct TransformBuffer { using SharedPtr = std::shared_ptr<TransformBuffer>; };
}
using ServerNode = nav2::LifecycleNode;
using ServerBuffer = nav2::TransformBuffer;
#else
using ServerNode = rclcpp_lifecycle::LifecycleNode;
using ServerBuffer = tf2_ros::Buffer;
#endif

namespace nav2_core {
struct GlobalPlanner {
  using Pose = geometry_msgs::msg::PoseStamped;
  virtual ~GlobalPlanner() = default;
  virtual void configure(const ServerNode::WeakPtr&, std::string, std::shared_ptr<ServerBuffer>,
                         std::shared_ptr<nav2_costmap_2d::Costmap2DROS>) = 0;
  virtual void cleanup() = 0;
  virtual void activate() = 0;
  virtual void deactivate() = 0;
  virtual nav_msgs::msg::Path createPlan(const Pose& start, const Pose& goal
#if NAV2_MINOR_VERSION >= 5
                                         , const std::vector<Pose>& viapoints
#endif
#if NAV2_MINOR_VERSION > 1
                                         , std::function<bool()> is_cancelled
#endif
                                         ) = 0;
};
}  // namespace nav2_core
