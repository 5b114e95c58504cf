// All that differs between Nav2's releases: 1.1 is Humble, 1.3 Jazzy, 1.4 Kilted and 1.5 Lyrical.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "nav2_core/global_planner.hpp"
#if NAV2_MINOR_VERSION == 1
#include "nav2_core/exceptions.hpp"
#else
#include "nav2_core/planner_exceptions.hpp"
#endif

namespace astar_planner {

using geometry_msgs::msg::PoseStamped;
using nav_msgs::msg::Path;

#if NAV2_MINOR_VERSION >= 5
using WeakNode = nav2::LifecycleNode::WeakPtr;
using TfBuffer = nav2::TransformBuffer::SharedPtr;
#else
using WeakNode = rclcpp_lifecycle::LifecycleNode::WeakPtr;
using TfBuffer = std::shared_ptr<tf2_ros::Buffer>;
#endif

// Turns each release's `createPlan` into the same `plan`.
class GlobalPlannerAdapter : public nav2_core::GlobalPlanner {
 public:
#if NAV2_MINOR_VERSION == 1
  Path createPlan(const PoseStamped& start, const PoseStamped& goal) override {
    return plan({start, goal}, [] { return false; });
  }
#elif NAV2_MINOR_VERSION < 5
  Path createPlan(const PoseStamped& start, const PoseStamped& goal,
                  std::function<bool()> is_cancelled) override {
    return plan({start, goal}, is_cancelled);
  }
#else
  Path createPlan(const PoseStamped& start, const PoseStamped& goal,
                  const std::vector<PoseStamped>& viapoints,
                  std::function<bool()> is_cancelled) override {
    std::vector<PoseStamped> poses{start, goal};
    poses.insert(poses.begin() + 1, viapoints.begin(), viapoints.end());
    return plan(poses, is_cancelled);
  }
#endif

 protected:
  // A path from the first of `poses`, through the others.
  virtual Path plan(const std::vector<PoseStamped>& poses,
                    const std::function<bool()>& is_cancelled) = 0;
};

// Throws the exception from which the server makes the error code of that name.
[[noreturn]] inline void throw_for([[maybe_unused]] const std::string& code, const char* reason) {
#if NAV2_MINOR_VERSION > 1
  if (code == "START_OUTSIDE_MAP") throw nav2_core::StartOutsideMapBounds(reason);
  if (code == "GOAL_OUTSIDE_MAP") throw nav2_core::GoalOutsideMapBounds(reason);
  if (code == "GOAL_OCCUPIED") throw nav2_core::GoalOccupied(reason);
  if (code == "TIMEOUT") throw nav2_core::PlannerTimedOut(reason);
  if (code == "NO_VALID_PATH") throw nav2_core::NoValidPathCouldBeFound(reason);
  if (code == "CANCELLED") throw nav2_core::PlannerCancelled(reason);
#endif
  throw nav2_core::PlannerException(reason);
}

}  // namespace astar_planner
