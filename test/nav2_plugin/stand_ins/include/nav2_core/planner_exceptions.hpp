#pragma once

#include "exceptions.hpp"

#define PLANNER_EXCEPTION(Name) \
  struct Name : PlannerException { using PlannerException::PlannerException; }

namespace nav2_core {
PLANNER_EXCEPTION(StartOutsideMapBounds);
PLANNER_EXCEPTION(GoalOutsideMapBounds);
PLANNER_EXCEPTION(GoalOccupied);
PLANNER_EXCEPTION(PlannerTimedOut);
PLANNER_EXCEPTION(NoValidPathCouldBeFound);
PLANNER_EXCEPTION(PlannerCancelled);
}  // namespace nav2_core
