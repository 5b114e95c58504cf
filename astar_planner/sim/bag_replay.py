"""Runs a robot's planner on what a bag has recorded."""

from collections.abc import Callable, Iterator

from astar_planner.geometry import Pose, describe, distances_along
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.navigator import State
from astar_planner.navigation.periodic_replanning import route_source
from astar_planner.navigation.request import PlanningSetup
from astar_planner.navigation.session_interfaces import SessionSettings
from astar_planner.perception.observations import SensorSettings, scan_observation
from astar_planner.sim.bag import Recorded, RecordedMap, RecordedScan


class BagReplay:
    """The robot goes where it was recorded, and the planner follows.

    Args:
        setup: The planner, on the first map.
        lidar: How far the scans are trusted.
        as_node_reads: What the node does to each map.
        goal: If given, it stands in for the bag's goals.

    Attributes:
        goal: The present one.
        goals, goals_with_path: How many there have been so far.
    """

    def __init__(
        self,
        setup: PlanningSetup[SessionSettings],
        lidar: SensorSettings,
        as_node_reads: Callable[[GridMap], GridMap],
        goal: Pose | None,
    ) -> None:
        self._setup, self._lidar, self._as_node_reads = setup, lidar, as_node_reads
        self.planner, self.routes = setup.planner(), route_source(setup, may_wait=False)
        self.goal: Pose | None = None
        self.goals = self.goals_with_path = self._scans = 0
        self._has_own_goal, self._has_had_path = goal is not None, False
        self._news = list(self._set_goal(goal)) if goal else []
        self._told: object = None
        self._last_step, self._seconds_without_path = 0.0, 0.0

    def step(self, seconds: float, pose: Pose | None, event: Recorded) -> Iterator[str]:
        """Applies the event, and yields a line for each thing that has changed."""
        news, self._news = self._news, []
        yield from news
        if self.routes.error:
            self._seconds_without_path += seconds - self._last_step
        self._last_step, costmap = seconds, self.planner.costmap
        if isinstance(event, RecordedScan):
            observation = scan_observation(*event, self._lidar, costmap.grid.resolution)
            costmap.observe(
                [observation.without_body(costmap.robot, pose) if pose else observation], pose
            )
            self._scans += 1
        elif isinstance(event, RecordedMap):
            if event.is_mask:
                costmap.set_keep_out(event.grid)
            else:
                costmap.set_map(self._as_node_reads(event.grid))
        elif not self._has_own_goal:
            yield from self._set_goal(event)
        if pose and self.goal:
            self.routes.step(pose, seconds)
            yield from self._changes()

    def summary(self) -> str:
        """Of all that it has played."""
        goals = "1 goal" if self.goals == 1 else f"{self.goals:,} goals"
        return (
            f"{self._scans:,} scans and {goals}, with {self._setup.planner_name}. "
            f"It had no path for {self._seconds_without_path:.1f} s."
        )

    def _set_goal(self, goal: Pose) -> Iterator[str]:
        settings = self._setup.settings
        self.routes.set_goal(goal, settings.tolerance, settings.timeout)
        self.goal, self.goals, self._told, self._has_had_path = goal, self.goals + 1, None, False
        yield f"Goal {describe(goal)}"

    def _changes(self) -> Iterator[str]:
        routes = self.routes
        kind = type(routes.error) if routes.error else routes.state
        if kind is self._told:
            return
        self._told = kind
        if routes.error:
            yield f"No path: {routes.error}"
            return
        self.goals_with_path += not self._has_had_path
        self._has_had_path = True
        short = f", which ends {routes.shortfall}" if routes.shortfall else ""
        if routes.state is State.ARRIVED:
            yield "Arrived"
        else:
            yield f"A path of {distances_along(routes.remaining)[-1]:.1f} m{short}"
