#pragma once

#include <stdexcept>

namespace nav2_core {
struct PlannerException : std::runtime_error {
  using std::runtime_error::runtime_error;
};
}  // namespace nav2_core
