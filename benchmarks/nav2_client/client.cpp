// Times ComputePathToPose as a behavior tree meets it. rclpy would take longer than the planners
// just to read a path. Each line of stdin is: action, planner id, start's x y yaw, goal's x y yaw.
// Each answer is: milliseconds from sending the goal to holding the result, and its length or nan.
#include <chrono>
#include <iostream>
#include <map>

#include "nav2_msgs/action/compute_path_to_pose.hpp"
#include "paths.hpp"
#include "rclcpp/rclcpp.hpp"
#include "rclcpp_action/rclcpp_action.hpp"

using Action = nav2_msgs::action::ComputePathToPose;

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
