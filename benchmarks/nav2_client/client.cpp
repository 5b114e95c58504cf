// Times ComputePathToPose as a behavior tree meets it. rclpy would take longer than the planners
// just to read a path. Each line of stdin is: action, planner id, start's x y yaw, goal's x y yaw.
// Each answer is: milliseconds from sending the goal to holding the result, and its length or nan.
#include <chrono>
#include <cmath>
#include <iostream>
#include <map>

#include "nav2_msgs/action/compute_path_to_pose.hpp"
#include "rclcpp/rclcpp.hpp"
#include "rclcpp_action/rclcpp_action.hpp"

using Action = nav2_msgs::action::ComputePathToPose;

std::istream& operator>>(std::istream& words, geometry_msgs::msg::PoseStamped& stamped) {
  double yaw = 0;
  words >> stamped.pose.position.x >> stamped.pose.position.y >> yaw;
  stamped.header.frame_id = "map";
  stamped.pose.orientation.z = std::sin(yaw / 2);
  stamped.pose.orientation.w = std::cos(yaw / 2);
  return words;
}

double length_of(const nav_msgs::msg::Path& path) {
  double length = path.poses.empty() ? NAN : 0;
  for (size_t i = 1; i < path.poses.size(); ++i) {
    const auto &a = path.poses[i - 1].pose.position, &b = path.poses[i].pose.position;
    length += std::hypot(a.x - b.x, a.y - b.y);
  }
  return length;
}

int main(int count, char** arguments) {
  rclcpp::init(count, arguments);
  const auto node = rclcpp::Node::make_shared("benchmark_client");
  rclcpp::executors::SingleThreadedExecutor executor;
  executor.add_node(node);
  const auto wait_for = [&](auto future) {
    if (executor.spin_until_future_complete(future, std::chrono::minutes(1)) !=
        rclcpp::FutureReturnCode::SUCCESS) {
      throw std::runtime_error("the server does not answer");
    }
    return future.get();
  };
  std::map<std::string, rclcpp_action::Client<Action>::SharedPtr> clients;
  Action::Goal goal;
  goal.use_start = true;
  for (std::string action; std::cin >> action >> goal.planner_id >> goal.start >> goal.goal;) {
    auto& client = clients[action];
    if (!client) {
      client = rclcpp_action::create_client<Action>(node, action);
      client->wait_for_action_server();
      rclcpp::sleep_for(std::chrono::seconds(1));  // for discovery in the other direction
    }
    const auto sent = std::chrono::steady_clock::now();
    const auto answer = wait_for(client->async_get_result(wait_for(client->async_send_goal(goal))));
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - sent;
    std::cout << taken.count() << ' ' << length_of(answer.result->path) << std::endl;
  }
  rclcpp::shutdown();
}
