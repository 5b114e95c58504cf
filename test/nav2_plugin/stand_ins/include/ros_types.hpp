// The least of ROS's messages, parameters and node that the plugin uses.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#define RCLCPP_INFO(logger, format, text) std::fprintf(logger, format "\n", text)

namespace rclcpp {
struct Time {
  double value;
  double seconds() const { return value; }
};
enum ParameterType {
  PARAMETER_NOT_SET, PARAMETER_BOOL, PARAMETER_INTEGER, PARAMETER_DOUBLE, PARAMETER_STRING
};
struct ParameterValue {
  ParameterValue() = default;
  template <typename T> explicit ParameterValue(T value) : value(value) {}
  ParameterType get_type() const { return ParameterType(value.index()); }
  template <typename T> const T& get() const { return std::get<T>(value); }
  std::variant<std::monostate, bool, int64_t, double, std::string> value;
};
struct Parameter {
  std::string name;
  ParameterValue value;
  const std::string& get_name() const { return name; }
  const ParameterValue& get_parameter_value() const { return value; }
};
}  // namespace rclcpp

namespace std_msgs::msg {
struct Header { rclcpp::Time stamp{}; std::string frame_id; };
}
namespace geometry_msgs::msg {
struct Point { double x = 0, y = 0, z = 0; };
struct Quaternion { double x = 0, y = 0, z = 0, w = 1; };
struct Pose { Point position; Quaternion orientation; };
struct PoseStamped { std_msgs::msg::Header header; Pose pose; };
}
namespace nav_msgs::msg {
struct Path { std_msgs::msg::Header header; std::vector<geometry_msgs::msg::PoseStamped> poses; };
}
namespace rcl_interfaces::msg {
struct ParameterDescriptor { std::string name, description; bool dynamic_typing = false; };
struct SetParametersResult { bool successful = false; std::string reason; };
}
namespace tf2_ros {
struct Buffer {};
}

namespace rclcpp::node_interfaces {
struct OnSetParametersCallbackHandle {
  using SharedPtr = std::shared_ptr<OnSetParametersCallbackHandle>;
  std::function<rcl_interfaces::msg::SetParametersResult(const std::vector<Parameter>&)> callback;
};
}

namespace rclcpp_lifecycle {
struct LifecycleNode {
  using WeakPtr = std::weak_ptr<LifecycleNode>;
  using Handle = rclcpp::node_interfaces::OnSetParametersCallbackHandle;
  struct State { int value; int id() const { return value; } };

  LifecycleNode* get_node_parameters_interface() { return this; }
  const auto& get_parameter_overrides() const { return overrides; }
  bool has_parameter(const std::string& name) const { return declared.count(name); }
  void declare_parameter(const std::string& name, const rclcpp::ParameterValue& initial,
                         const rcl_interfaces::msg::ParameterDescriptor&) {
    declared[name] = overrides.count(name) ? overrides[name] : initial;
  }
  void get_parameters_by_prefix(const std::string& prefix,
                                std::map<std::string, rclcpp::Parameter>& found) const {
    for (const auto& [name, value] : declared) {
      if (name.rfind(prefix + ".", 0) == 0) found[name.substr(prefix.size() + 1)] = {name, value};
    }
  }
  Handle::SharedPtr add_on_set_parameters_callback(decltype(Handle::callback) callback) {
    auto handle = std::make_shared<Handle>(Handle{callback});
    callbacks.push_back(handle);
    return handle;
  }
  const State& get_current_state() const { return state; }
  rclcpp::Time now() const { return {12.5}; }
  FILE* get_logger() const { return stderr; }

  std::map<std::string, rclcpp::ParameterValue> overrides, declared;
  std::vector<std::weak_ptr<Handle>> callbacks;
  State state{3};
};
}  // namespace rclcpp_lifecycle
