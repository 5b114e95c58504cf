<library path="astar_planner_nav2_plugin">
  <class type="astar_planner::Planner" base_class_type="nav2_core::GlobalPlanner">
    <description>A*, D* Lite and Hybrid A*, with an exact check of the robot's whole body</description>
  </class>
</library>
