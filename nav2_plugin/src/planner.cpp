// `astar_planner::Planner`: passes the planner server's calls on to Python's `PlannerPlugin`.
//
// The costmap's lock and that of the node's parameters are taken before the interpreter's.

#include "conversions.hpp"

#include <mutex>

#include "lifecycle_msgs/msg/state.hpp"
#include "pluginlib/class_list_macros.hpp"

namespace astar_planner {

class Planner : public GlobalPlannerAdapter {
 public:
  void configure(const WeakNode& parent, std::string name, TfBuffer,
                 std::shared_ptr<nav2_costmap_2d::Costmap2DROS> costmap) override {
    node_ = parent;
    name_ = std::move(name);
    costmap_ = std::move(costmap);
    const auto node = node_.lock();
    create_plugin(parameters());
    declare_parameters();
    on_set_ = node->add_on_set_parameters_callback(
        [this](const std::vector<rclcpp::Parameter>& changes) { return on_set(changes); });
    python::Gil gil;
    const auto summary = python::checked(PyObject_CallMethod(plugin_.get(), "summary", nullptr));
    RCLCPP_INFO(node->get_logger(), "%s", python::text_of(summary.get()).c_str());
  }

  void cleanup() override {
    on_set_.reset();
    plugin_.reset();
    costmap_.reset();
  }

  void activate() override {}
  void deactivate() override {}

 private:
  Path plan(const std::vector<PoseStamped>& poses,
            const std::function<bool()>& is_cancelled) override try {
    const auto node = node_.lock();
    read_costmap();
    python::Gil gil;
    // A server that is shutting down waits for the search, but does not cancel it.
    const python::Predicate should_stop([&] {
      using lifecycle_msgs::msg::State;
      return node->get_current_state().id() == State::TRANSITION_STATE_DEACTIVATING ||
             is_cancelled();
    });
    const auto answer = python::checked(PyObject_CallMethod(
        plugin_.get(), "plan", "OdO", to_python(poses).get(), node->now().seconds(),
        should_stop.get()));
    std_msgs::msg::Header header;
    header.frame_id = costmap_->getGlobalFrameID();
    header.stamp = node->now();
    return path_from(answer.get(), header);
  } catch (const python::Error& error) {
    throw_for(error.code, error.what());
  }

  // Lends Python the costmap's own memory, for as long as the costmap is locked.
  void read_costmap() {
    auto& grid = *costmap_->getCostmap();
    const std::lock_guard lock(*grid.getMutex());
    python::Gil gil;
    const auto cells = python::checked(PyMemoryView_FromMemory(
        reinterpret_cast<char*>(grid.getCharMap()),
        Py_ssize_t{grid.getSizeInCellsX()} * grid.getSizeInCellsY(), PyBUF_READ));
    python::checked(PyObject_CallMethod(
        plugin_.get(), "read_costmap", "O(II)d(dd)OO", cells.get(), grid.getSizeInCellsY(),
        grid.getSizeInCellsX(), grid.getResolution(), grid.getOriginX(), grid.getOriginY(),
        to_python(costmap_->getUnpaddedRobotFootprint()).get(),
        to_python(costmap_->getRobotFootprint()).get()));
  }

  void create_plugin(const ParameterValues& values) {
    python::Gil gil;
    const auto module =
        python::checked(PyImport_ImportModule("astar_planner.ros.plugin.planner_plugin"));
    plugin_ = python::checked(
        PyObject_CallMethod(module.get(), "PlannerPlugin", "sON", name_.c_str(),
                            to_python(values).get(), PyLong_FromVoidPtr(costmap_.get())));
  }

  // Those from files and the command line, the present values of this planner's own, and the frame.
  ParameterValues parameters() const {
    const auto interface = node_.lock()->get_node_parameters_interface();
    ParameterValues values = interface->get_parameter_overrides();
    std::map<std::string, rclcpp::Parameter> declared;
    interface->get_parameters_by_prefix(name_, declared);
    for (const auto& entry : declared) {
      values[entry.second.get_name()] = entry.second.get_parameter_value();
    }
    values["global_frame"] = rclcpp::ParameterValue(costmap_->getGlobalFrameID());
    return values;
  }

  void declare_parameters() {
    std::vector<std::pair<rcl_interfaces::msg::ParameterDescriptor, rclcpp::ParameterValue>> all;
    {
      python::Gil gil;
      const auto list =
          python::checked(PyObject_CallMethod(plugin_.get(), "declarations", nullptr));
      for (Py_ssize_t i = 0; i < PyList_Size(list.get()); ++i) {
        PyObject* item = PyList_GetItem(list.get(), i);
        auto& [descriptor, initial] = all.emplace_back();
        descriptor.name = python::text_of(PyTuple_GetItem(item, 0));
        initial = parameter_from(PyTuple_GetItem(item, 1));
        descriptor.description = python::text_of(PyTuple_GetItem(item, 2));
        descriptor.dynamic_typing = true;  // Python checks the type, and takes 1 for 1.0
      }
    }
    const auto interface = node_.lock()->get_node_parameters_interface();
    for (const auto& [descriptor, initial] : all) {
      if (!interface->has_parameter(descriptor.name)) {
        interface->declare_parameter(descriptor.name, initial, descriptor);
      }
    }
  }

  rcl_interfaces::msg::SetParametersResult on_set(const std::vector<rclcpp::Parameter>& changes) {
    ParameterValues values;
    for (const auto& change : changes) {
      values[change.get_name()] = change.get_parameter_value();
    }
    rcl_interfaces::msg::SetParametersResult result;
    try {
      python::Gil gil;
      python::checked(
          PyObject_CallMethod(plugin_.get(), "set_parameters", "O", to_python(values).get()));
      result.successful = true;
    } catch (const python::Error& error) {
      result.reason = error.what();
    }
    return result;
  }

  WeakNode node_;
  std::string name_;
  std::shared_ptr<nav2_costmap_2d::Costmap2DROS> costmap_;
  python::Object plugin_;
  rclcpp::node_interfaces::OnSetParametersCallbackHandle::SharedPtr on_set_;
};

}  // namespace astar_planner

PLUGINLIB_EXPORT_CLASS(astar_planner::Planner, nav2_core::GlobalPlanner)
