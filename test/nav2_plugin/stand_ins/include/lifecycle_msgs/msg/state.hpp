#pragma once

namespace lifecycle_msgs::msg {
struct State {
  static constexpr int TRANSITION_STATE_DEACTIVATING = 14;
};
}  // namespace lifecycle_msgs::msg
