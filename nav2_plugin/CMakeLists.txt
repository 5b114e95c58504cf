# setup.py runs this under colcon, where Nav2 is installed.
cmake_minimum_required(VERSION 3.20)
project(astar_planner_nav2_plugin C CXX)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development)
set(python "${Python3_EXECUTABLE}")
find_package(nav2_core REQUIRED)
find_package(nav2_costmap_2d REQUIRED)
find_package(pluginlib REQUIRED)

add_library(${PROJECT_NAME} SHARED src/planner.cpp src/python.cpp)
target_compile_definitions(${PROJECT_NAME} PRIVATE
  NAV2_MINOR_VERSION=${nav2_core_VERSION_MINOR} PYTHON_EXECUTABLE="${python}")
if(nav2_core_VERSION VERSION_LESS 1.5)
  target_compile_features(${PROJECT_NAME} PRIVATE cxx_std_17)
else()
  target_compile_features(${PROJECT_NAME} PRIVATE cxx_std_20)
endif()
target_compile_options(${PROJECT_NAME} PRIVATE -Wall -Wextra)
# nav2_core is only headers, and has no target before Kilted.
target_include_directories(${PROJECT_NAME} SYSTEM PRIVATE ${nav2_core_INCLUDE_DIRS})
target_link_libraries(${PROJECT_NAME} PRIVATE
  nav2_costmap_2d::nav2_costmap_2d_core pluginlib::pluginlib Python3::Python ${CMAKE_DL_LIBS})
# Python outlives the plugin, and may still point into it.
target_link_options(${PROJECT_NAME} PRIVATE LINKER:-z,nodelete)
# A Python of pyenv or conda keeps its library where the loader does not look.
get_filename_component(python_folder "${Python3_LIBRARY_RELEASE}" DIRECTORY)
set_target_properties(${PROJECT_NAME} PROPERTIES INSTALL_RPATH "${python_folder}")

install(TARGETS ${PROJECT_NAME} LIBRARY DESTINATION lib)
install(FILES plugins.xml DESTINATION share/astar_planner)
# pluginlib's own macro would write this entry only for an ament_cmake package.
file(WRITE ${CMAKE_BINARY_DIR}/index/astar_planner "share/astar_planner/plugins.xml\n")
install(FILES ${CMAKE_BINARY_DIR}/index/astar_planner
  DESTINATION share/ament_index/resource_index/nav2_core__pluginlib__plugin)
