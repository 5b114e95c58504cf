// Converts between ROS's types and Python's. Each function needs the interpreter's lock.
#pragma once

// Python's header must come before any other.
#include "python.hpp"

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "nav2_release.hpp"

namespace astar_planner {

using ParameterValues = std::map<std::string, rclcpp::ParameterValue>;

// No setting is a list, so those become None, which each setting refuses by name.
inline python::Object to_python(const rclcpp::ParameterValue& value) {
  switch (value.get_type()) {
    case rclcpp::PARAMETER_BOOL:
      return python::checked(PyBool_FromLong(value.get<bool>()));
    case rclcpp::PARAMETER_INTEGER:
      return python::checked(PyLong_FromLongLong(value.get<int64_t>()));
    case rclcpp::PARAMETER_DOUBLE:
      return python::checked(PyFloat_FromDouble(value.get<double>()));
    case rclcpp::PARAMETER_STRING:
      return python::checked(PyUnicode_DecodeFSDefault(value.get<std::string>().c_str()));
    default:
      return python::checked(Py_BuildValue(""));
  }
}

inline python::Object to_python(const ParameterValues& values) {
  auto dict = python::checked(PyDict_New());
  for (const auto& [name, value] : values) {
    if (PyDict_SetItemString(dict.get(), name.c_str(), to_python(value).get())) {
      python::checked(nullptr);
    }
  }
  return dict;
}

inline python::Object to_python(const geometry_msgs::msg::Point& point) {
  return python::checked(Py_BuildValue("dd", point.x, point.y));
}

// (x, y, yaw). A quaternion that was left all zero gives yaw 0, as it does elsewhere in Nav2.
inline python::Object to_python(const PoseStamped& stamped) {
  const auto& [position, q] = stamped.pose;
  const double yaw =
      std::atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z);
  return python::checked(Py_BuildValue("ddd", position.x, position.y, yaw));
}

template <typename Item>
python::Object to_python(const std::vector<Item>& items) {
  auto tuple = python::checked(PyTuple_New(items.size()));
  for (size_t i = 0; i < items.size(); ++i) {
    PyTuple_SetItem(tuple.get(), i, to_python(items[i]).release());
  }
  return tuple;
}

inline rclcpp::ParameterValue parameter_from(PyObject* value) {
  if (PyBool_Check(value)) return rclcpp::ParameterValue(value == Py_True);
  if (PyLong_Check(value)) return rclcpp::ParameterValue(int64_t{PyLong_AsLongLong(value)});
  if (PyFloat_Check(value)) return rclcpp::ParameterValue(PyFloat_AsDouble(value));
  if (PyUnicode_Check(value)) return rclcpp::ParameterValue(python::text_of(value));
  return {};
}

// From the bytes of an (N, 3) array of x, y and yaw.
inline Path path_from(PyObject* bytes, const std_msgs::msg::Header& header) {
  char* data;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(bytes, &data, &size)) {
    python::checked(nullptr);
  }
  Path path;
  path.header = header;
  path.poses.resize(size / (3 * sizeof(double)));
  const auto* row = reinterpret_cast<const double*>(data);
  for (auto& stamped : path.poses) {
    stamped.header = header;
    stamped.pose.position.x = row[0];
    stamped.pose.position.y = row[1];
    stamped.pose.orientation.z = std::sin(row[2] / 2);
    stamped.pose.orientation.w = std::cos(row[2] / 2);
    row += 3;
  }
  return path;
}

}  // namespace astar_planner
