"""A fleet that does random trips, with delays and a breakdown, judged by the robots' own bodies."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.fleet import Fleet, FleetSettings, RobotState
from astar_planner.geometry import Pose, describe
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.sim.fleet_robots import FollowingRobot, IdealRobot, bodies_touch, fleet_robot
from astar_planner.sim.presets import Preset
from astar_planner.sim.scene import Scene

PERIOD = 0.2  # seconds
_PAUSES_A_SECOND, _LONGEST_PAUSE = 0.005, 15.0  # of each robot; seconds
_GIVE_UP, _DEADLOCK = 30.0, 600.0  # seconds with no route, and with no headway
_BREAKDOWN_AT = 0.25  # of the trips


@dataclass
class FleetResult:
    """`cut_off` counts the goals that were dropped as the robot that broke down barred the way."""

    trips: int = 0
    cut_off: int = 0
    seconds: float = 0.0
    planning_seconds: float = 0.0
    longest_step: float = 0.0
    problem: str = ""


class RunOptions(NamedTuple):
    """With `speed`, all robots have that top speed. With `uses_follower`, ours drives them."""

    seed: int = 0
    speed: float | None = None
    has_delays: bool = True
    has_breakdown: bool = False
    uses_follower: bool = False


class FleetRun:
    """One robot for each preset. Its name is its number, from 0."""

    def __init__(
        self,
        grid: GridMap,
        presets: Sequence[Preset],
        options: RunOptions,
        lanes: RouteGraph | None = None,
    ) -> None:
        self.presets, self._options, self._scene = presets, options, Scene(grid)
        self._random, self.result = np.random.default_rng(options.seed), FleetResult()
        kinds = [fleet_robot(preset, options.speed) for preset in presets]
        self.fleet = Fleet(grid, {str(index): kind for index, kind in enumerate(kinds)}, lanes)
        radii = [kind.shape.circumscribed_radius for kind in kinds]
        self.costmap = self.fleet.costmap(str(radii.index(largest := max(radii))))
        self._cells = _largest_floor(self.costmap)
        starts = self._starts(2 * (largest + FleetSettings.max_deviation))
        self.robots = [
            FollowingRobot(kind, pose, preset, self._scene)
            if options.uses_follower
            else IdealRobot(kind, pose)
            for kind, pose, preset in zip(kinds, starts, presets, strict=True)
        ]
        self.broken: int | None = None
        self._paused_until, self._moved_at = np.zeros((2, len(presets)))

    def run(self, trips: int, on_step: Callable[["FleetRun"], object] = id) -> FleetResult:
        """Until that many trips are done, two robots touch, or one makes no more headway."""
        result = self.result
        while result.trips < trips and not result.problem:
            if self._options.has_breakdown and self.broken is None:
                self.broken = 0 if result.trips >= _BREAKDOWN_AT * trips else None
            self._step_fleet()
            self._drive()
            result.seconds += PERIOD
            if round(result.seconds / PERIOD) % 5 == 1:
                self._hand_out_goals()
            on_step(self)
        return result

    def _random_pose(self) -> Pose:
        grid = self.costmap.grid
        while True:
            row, column = self._cells[self._random.integers(len(self._cells))].tolist()
            x, y = self._random.random(2).tolist()
            pose = Pose(
                *grid.to_world(column + x, row + y), self._random.uniform(-math.pi, math.pi)
            )
            if self.costmap.is_path_valid([pose]):
                return pose

    def _starts(self, spacing: float) -> list[Pose]:
        starts: list[Pose] = []
        for _ in range(100 * len(self.presets) if len(self._cells) else 0):
            pose = self._random_pose()
            if all(math.dist(pose[:2], other[:2]) > spacing for other in starts):
                starts.append(pose)
            if len(starts) == len(self.presets):
                return starts
        raise ValueError(f"the map has room for only {len(starts):,} such robots")

    def _step_fleet(self) -> None:
        result, began = self.result, time.process_time()
        for index, robot in enumerate(self.robots):
            if index != self.broken:
                self.fleet.set_pose(str(index), robot.pose, result.seconds)
        paths = self.fleet.step(result.seconds)
        result.planning_seconds += (taken := time.process_time() - began)
        result.longest_step = max(result.longest_step, taken if result.seconds > 1 else 0)
        for name, path in paths.items():
            self.robots[int(name)].set_path(path, self.fleet.speed_limits(name).places(path))

    def _drive(self) -> None:
        now, count = self.result.seconds, len(self.robots)
        if self._options.has_delays:
            pauses = self._random.random(count) < _PAUSES_A_SECOND * PERIOD
            self._paused_until[pauses] = now + self._random.uniform(0, _LONGEST_PAUSE, pauses.sum())
        for index in np.flatnonzero(self._paused_until <= now).tolist():
            robot, before = self.robots[index], self.robots[index].pose
            if index != self.broken:
                robot.drive(PERIOD)
            if robot.pose != before:
                self._moved_at[index] = now
            if (isinstance(robot, FollowingRobot) and robot.wheels.collisions) or (
                robot.pose != before and self._scene.touches(self.presets[index].body, robot.pose)
            ):
                self.result.problem = f"robot {index} touched a wall at {describe(robot.pose)}"
        self._check_for_contact()

    def _check_for_contact(self) -> None:
        poses, bodies = [robot.pose for robot in self.robots], [each.body for each in self.presets]
        places = np.array([complex(pose.x, pose.y) for pose in poses])
        is_near = np.abs(places - places[:, None]) < 2 * self.costmap.robot.radius
        for a, b in np.argwhere(is_near).tolist():
            if a < b and bodies_touch(bodies[a], poses[a], bodies[b], poses[b]):
                self.result.problem = f"robots {a} and {b} touched at {describe(poses[a])}"

    def _hand_out_goals(self) -> None:
        result = self.result
        statuses = [self.fleet.status(str(index)) for index in range(len(self.robots))]
        result.trips = sum(status.trips for status in statuses)
        for index, (state, goal, _) in enumerate(statuses):
            still_for = result.seconds - self._moved_at[index]
            is_barred = state is RobotState.NO_ROUTE and self.broken is not None
            if index == self.broken:
                continue
            if not goal or (is_barred and still_for > _GIVE_UP):
                result.cut_off += bool(goal)
                self.fleet.set_goal(str(index), self._random_pose())
                self._moved_at[index] = result.seconds
            elif still_for > _DEADLOCK:
                place = describe(self.robots[index].pose)
                result.problem = f"robot {index} is stuck at {place}. {state.value}"
        if result.cut_off > result.trips + 10 * len(self.robots):
            result.problem = "the robot that broke down bars most trips"


def _largest_floor(costmap: Costmap) -> NDArray[np.intp]:
    """The rows and columns of the open cells that most of a sample are joined to."""
    components, cells = (
        ConnectedComponents(costmap.terrain),
        np.argwhere(costmap.terrain[1:-1, 1:-1] <= MAX_OPEN),
    )
    sample = [
        components.of((column, row)) for row, column in cells[:: len(cells) // 200 + 1].tolist()
    ]
    return np.argwhere(components.cells(max(sample, key=sample.count))) if sample else cells
