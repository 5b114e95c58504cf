add_library(pluginlib::pluginlib INTERFACE IMPORTED)
