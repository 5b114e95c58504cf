// Times the `createPlan` of one of Nav2's installed planners, with its parameters under "planner".
// The first line of stdin is: its class, a file of costs, width, height, resolution, and origin x y.
// Each further line is the start's x y yaw and the goal's. Each answer is: milliseconds of this
// thread's CPU time, and the path's length or nan.
#include <ctime>
#include <fstream>
#include <iostream>

#include "../nav2_client/paths.hpp"
#include "nav2_core/global_planner.hpp"
#include "pluginlib/class_loader.hpp"

double thread_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

int main(int count, char** arguments) {
  rclcpp::init(count, arguments);
  const auto node = std::make_shared<rclcpp_lifecycle::LifecycleNode>("planner_server");
  const auto costmap = std::make_shared<nav2_costmap_2d::Costmap2DROS>("global_costmap");
  costmap->on_configure(rclcpp_lifecycle::State());
  std::string plugin, file;
  unsigned width = 0, height = 0;
  double resolution = 0, x = 0, y = 0;
  std::cin >> plugin >> file >> width >> height >> resolution >> x >> y;
  costmap->getLayeredCostmap()->resizeMap(width, height, resolution, x, y);
  std::ifstream(file, std::ios::binary)
      .read(reinterpret_cast<char*>(costmap->getCostmap()->getCharMap()), width * height);

  pluginlib::ClassLoader<nav2_core::GlobalPlanner> loader("nav2_core", "nav2_core::GlobalPlanner");
  const auto planner = loader.createSharedInstance(plugin);
  planner->configure(node, "planner", nullptr, costmap);
  planner->activate();
  for (geometry_msgs::msg::PoseStamped start, goal; std::cin >> start >> goal;) {
    nav_msgs::msg::Path path;
    const double began = thread_milliseconds();
    try {
      path = planner->createPlan(start, goal, [] { return false; });
    } catch (const std::runtime_error&) {  // there is no path
    }
    std::cout << thread_milliseconds() - began << ' ' << length_of(path) << std::endl;
  }
  std::_Exit(0);  // the costmap was never activated, and would wait to be shut down
}
