// Loads the plugin as pluginlib does, and makes the calls that stdin asks for, a line each.
// Each gets one line in answer: "ok" and any result, or the exception's type and message.
#include <cxxabi.h>
#include <dlfcn.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <future>
#include <iostream>
#include <iterator>
#include <sstream>
#include <utility>

#include "nav2_core/global_planner.hpp"

using Planner = nav2_core::GlobalPlanner;

auto node = std::make_shared<ServerNode>();
auto costmap = std::make_shared<nav2_costmap_2d::Costmap2DROS>();
std::map<std::string, std::unique_ptr<Planner>> planners;
const char* library_path;
void* library;
bool is_cancelled;
volatile std::sig_atomic_t interrupts;

rclcpp::ParameterValue read_value(std::istream& words) {
  std::string type, text;
  words >> type >> text;
  if (type == "bool") return rclcpp::ParameterValue(text == "True");
  if (type == "int") return rclcpp::ParameterValue(int64_t{std::stoll(text)});
  if (type == "float") return rclcpp::ParameterValue(std::stod(text));
  return rclcpp::ParameterValue(text);
}

void plan(Planner& planner, std::istream& words, std::ostream& out) {
  std::vector<Planner::Pose> poses;
  for (double x, y, yaw; words >> x >> y >> yaw;) {
    poses.push_back({{}, {{x, y, 0}, {0, 0, std::sin(yaw / 2), std::cos(yaw / 2)}}});
  }
  [[maybe_unused]] const auto check = [] {
    if (!std::unique_lock(costmap->mutex, std::try_to_lock)) {
      throw std::logic_error("the costmap is locked during the search");
    }
    return is_cancelled;
  };
#if NAV2_MINOR_VERSION >= 5
  const auto path = planner.createPlan(poses[0], poses.back(), {&poses[1], &poses.back()}, check);
#elif NAV2_MINOR_VERSION > 1
  const auto path = planner.createPlan(poses[0], poses.back(), check);
#else
  const auto path = planner.createPlan(poses[0], poses.back());
#endif
  out << path.header.frame_id << ' ' << path.poses.back().header.stamp.seconds();
  for (const auto& [header, pose] : path.poses) {
    const double yaw = 2 * std::atan2(pose.orientation.z, pose.orientation.w);
    out << ' ' << pose.position.x << ' ' << pose.position.y << ' ' << yaw;
  }
}

std::string serve(const std::string& line) {
  std::istringstream words(line);
  std::ostringstream out;
  out.precision(17);
  std::string command, name;
  words >> command >> name;
  if (command == "override") {
    node->overrides[name] = read_value(words);
  } else if (command == "set") {
    const auto value = read_value(words);
    for (const auto& weak : node->callbacks) {
      if (const auto handle = weak.lock()) {
        const auto result = handle->callback({{name, value}});
        if (!result.successful) throw std::invalid_argument(result.reason);
      }
    }
    node->declared.at(name) = value;
  } else if (command == "get") {
    out << node->declared.at(name).get<double>();
  } else if (command == "costmap") {
    std::ifstream file(name, std::ios::binary);
    costmap->cells = {std::istreambuf_iterator<char>(file), {}};
    words >> costmap->width >> costmap->resolution >> costmap->x >> costmap->y;
  } else if (command == "configure") {
    if (!library && !(library = dlopen(library_path, RTLD_LAZY | RTLD_LOCAL))) {
      throw std::runtime_error(dlerror());
    }
    std::unique_ptr<Planner> planner(
        reinterpret_cast<Planner* (*)()>(dlsym(library, "create_plugin"))());
    planner->configure(node, name, nullptr, costmap);
    planners[name] = std::move(planner);
  } else if (command == "unload") {
    for (const auto& [_, planner] : planners) planner->cleanup();
    planners.clear();
    dlclose(std::exchange(library, nullptr));
  } else if (command == "cancel") {
    is_cancelled = name == "True";
  } else if (command == "interrupt") {
    std::raise(SIGINT);
    out << interrupts;
  } else if (command == "state") {
    node->state.value = std::stoi(name);
  } else if (command == "plan") {
    plan(*planners.at(name), words, out);
  } else {
    throw std::invalid_argument(command);
  }
  return out.str();
}

int main(int, char** arguments) {
  library_path = arguments[1];
  std::signal(SIGINT, [](int) { interrupts = interrupts + 1; });
  for (std::string line; std::getline(std::cin, line);) {
    try {
      // Nav2 starts a thread for each goal.
      const auto result = std::async(std::launch::async, serve, line).get();
      std::cout << "ok " << result << std::endl;
    } catch (const std::exception& error) {
      const char* type = abi::__cxa_demangle(typeid(error).name(), nullptr, nullptr, nullptr);
      std::cout << type << ' ' << error.what() << std::endl;
    }
  }
}
