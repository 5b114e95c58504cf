"""The Python half of the Nav2 plugin. It imports no ROS: `nav2_plugin/` does the talking."""
