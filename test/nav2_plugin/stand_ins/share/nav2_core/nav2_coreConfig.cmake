# NAV2_STAND_IN_VERSION picks the release whose interface the headers show.
set(nav2_core_VERSION_MINOR 3)
if(DEFINED ENV{NAV2_STAND_IN_VERSION})
  set(nav2_core_VERSION_MINOR $ENV{NAV2_STAND_IN_VERSION})
endif()
set(nav2_core_VERSION 1.${nav2_core_VERSION_MINOR})
set(nav2_core_INCLUDE_DIRS ${CMAKE_CURRENT_LIST_DIR}/../../include)
