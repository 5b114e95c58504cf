"""The whole robot with no ROS: costmap, tracking, planning and following."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from astar_planner.assembly import shape_settings
from astar_planner.control.follower import Activity, Follower
from astar_planner.control.settings import FollowerSettings
from astar_planner.geometry import Floats, Pose, Velocity, as_pose, turn_between
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.avoidance import Avoidance
from astar_planner.navigation.itinerary import Itinerary
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.periodic_replanning import route_source
from astar_planner.navigation.request import PlanningSetup, costmap_for
from astar_planner.navigation.sensing import Sensing
from astar_planner.navigation.settings import AvoidanceSettings, NavigationSettings
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.observations import SensorSettings, scan_observation
from astar_planner.perception.tracks import Track, checked_track
from astar_planner.planners.timed.space_time_planner import TimedPath
from astar_planner.planners.waypoints import waypoints_of
from astar_planner.robot import Robot
from astar_planner.settings import Settings

_LONGEST_PERIOD, _FIRST_PERIOD = 0.5, 0.1  # seconds, over which a command may accelerate
_SCAN_TIMEOUT = 1.0  # seconds
_LEAST_JUMP = 0.05  # metres or radians by which a pose must be off, to be taken for a jump
_CENTRE = Pose(0.0, 0.0)


@dataclass(frozen=True)
class DriveSettings(FollowerSettings, AvoidanceSettings, NavigationSettings, Settings):
    """The settings of the planner, the navigator and the follower together."""


class Autopilot:
    """Call `step` with each scan, and send the velocity to the wheels.

    Args:
        grid: The map.
        robot: Its shape. If it has no padding, it gets `footprint_padding`.
        settings: Any of those of `astar-planner drive` and of a sensor, by their library names.

    Attributes:
        costmap: Change its map or its keep-out mask at any time.
        navigator: It has the route, and says why there is none or what the robot waits for.
        follower: Its `activity` says why the robot has stopped.
        timed_path: What the robot keeps to while something moves near its route, or else None.

    >>> pilot = Autopilot(GridMap([[0] * 80] * 40), Robot(radius=0.25), desired_linear_vel=1.0)
    >>> pilot.set_goal(Pose(3, 1))
    >>> pilot.step(0.0, Pose(1, 1), angles=[0.0], ranges=[math.inf], range_max=8.0)
    Velocity(linear=0.05, angular=0.0)
    """

    def __init__(self, grid: GridMap, robot: Robot, **settings: Any) -> None:
        known = [*DriveSettings.rules(), *SensorSettings.rules()]
        for name in settings.keys() - known:
            hint = "".join(
                f"; did you mean {near}?" for near in difflib.get_close_matches(name, known, 1)
            )
            raise ValueError(f"there is no setting {name}{hint}")
        if twice := settings.keys() & shape_settings(robot).keys():
            raise ValueError(f"{min(twice)} is given by the robot")
        lidar = {name: settings.pop(name) for name in SensorSettings.rules() if name in settings}
        chosen = DriveSettings(**settings, **shape_settings(robot))
        setup = PlanningSetup(costmap_for(grid, chosen, None), chosen, replans=True)
        self._assemble(setup, SensorSettings(**lidar))

    @classmethod
    def of(cls, setup: PlanningSetup[DriveSettings], lidar: SensorSettings) -> "Autopilot":
        """One on a costmap that is built already."""
        pilot = cls.__new__(cls)
        pilot._assemble(setup, lidar)
        return pilot

    def _assemble(self, setup: PlanningSetup[DriveSettings], lidar: SensorSettings) -> None:
        self._settings, self._lidar, self._is_like_nav2 = setup.settings, lidar, bool(setup.nav2)
        self.costmap, self.navigator = setup.costmap, route_source(setup)
        if self.navigator.planner.moves_sideways:
            raise ValueError(
                "the follower cannot drive sideways: turn allow_sideways off, or take a lattice "
                "file whose motion_model is not omni"
            )
        self.follower = Follower(self.navigator.planner.costmap.robot, setup.settings)
        self.timed_path: TimedPath | None = None
        self._sensing, self._avoidance = (
            Sensing(),
            Avoidance(self.navigator.planner, setup.settings),
        )
        self._scan: LidarScan | None = None
        self._itinerary: Itinerary | None = None
        self._followed: object = None
        self._last: tuple[float, Pose] | None = None

    @property
    def state(self) -> State:
        """That of the navigator, or `PAUSED`."""
        return (
            State.PAUSED if self._itinerary and self._itinerary.is_paused else self.navigator.state
        )

    @property
    def goals_reached(self) -> int:
        """How many of those that `set_goals` was given; one that was given twice counts once."""
        return self._itinerary.reached if self._itinerary else int(self.state is State.ARRIVED)

    @property
    def has_arrived(self) -> bool:
        """Whether it has come to rest at its route's end."""
        is_at_rest = self.follower.activity in (Activity.IDLE, Activity.ARRIVED)
        return is_at_rest and self.state is State.ARRIVED

    @property
    def path(self) -> Floats:
        """The poses that lie ahead."""
        return self.timed_path.poses if self.timed_path else self.navigator.remaining

    @property
    def tracks(self) -> list[Track]:
        """All that moves, as of the last step."""
        return self._sensing.tracks(self._last[0]) if self._last else []

    def set_goal(self, goal: Pose) -> None:
        """The next `step` plans to it."""
        self.navigator.set_goal(goal, self._settings.tolerance, self._settings.timeout)
        self._itinerary = None

    def set_goals(self, goals: Sequence[Pose]) -> None:
        """The robot drives through them in turn, and stops where `Planner.plan_through` does."""
        waypoints = waypoints_of(goals, self._settings.stop_at_waypoints)
        if len(waypoints) > 1 and self._is_like_nav2:
            raise ValueError("several goals cannot be driven with Nav2's parameter file")
        self.set_goal(waypoints[0].pose)
        if len(waypoints) > 1:
            self._itinerary = Itinerary(waypoints, self._settings, self._settings)

    def clear_goal(self) -> None:
        """The next `step` stops the robot."""
        self.navigator.clear_goal()
        self._itinerary = None

    def add_track(self, now: float, name: str, track: Track) -> None:
        """Takes one from a tracker of your own. It holds for a second."""
        self._sensing.add_track(name, checked_track(track), now)

    def step(
        self,
        now: float,
        pose: Pose,
        angles: ArrayLike | None = None,
        ranges: ArrayLike | None = None,
        range_max: float = 3.5,
        range_min: float = 0.0,
        lidar_pose: Pose = _CENTRE,
    ) -> Velocity:
        """The linear and the angular velocity until the next step.

        Args:
            now: Seconds on the robot's clock.
            pose: Where the robot is.
            angles, ranges, range_max, range_min: A new scan, as for `Costmap.add_scan`. Leave it
                out of a step between two scans. With none for a second, the robot stops.
            lidar_pose: Where the lidar is on the robot.
        """
        pose = as_pose(pose, "pose")
        if (angles is None) != (ranges is None):
            raise ValueError("a scan needs both angles and ranges")
        if not math.isfinite(now):
            raise ValueError(f"now must be finite, got {now!r}")
        seconds = (
            min(max(now - self._last[0], 0.0), _LONGEST_PERIOD) if self._last else _FIRST_PERIOD
        )
        self._follow_jump(pose, seconds)
        self._last = now, pose
        if angles is not None and ranges is not None:
            placement = pose.compose(as_pose(lidar_pose, "lidar_pose")).matrix()
            self._sense(now, pose, (placement, angles, ranges, range_min, range_max))
        if ranges is not None or self.state in (State.STARTING, State.IDLE):
            self._plan(now, pose)
        if not self._scan or abs(now - self._scan.now) > _SCAN_TIMEOUT:
            return self.follower.halt()
        return self.follower.command(pose, seconds, self._scan, now)

    def _follow_jump(self, pose: Pose, seconds: float) -> None:
        """With no odometry, a jump of localisation shows as a move that the wheels did not make."""
        if not self._last:
            return
        expected, settings = (
            self._last[1].after(self.follower.wheel_velocity, seconds),
            self._settings,
        )
        is_shifted = math.dist(pose[:2], expected[:2]) > max(
            _LEAST_JUMP, 0.7 * settings.desired_linear_vel * seconds
        )
        is_turned = turn_between(pose.yaw, expected.yaw) > max(
            _LEAST_JUMP, 0.7 * settings.max_angular_vel * seconds
        )
        if is_shifted or is_turned:
            jump = pose.compose(expected.inverse())
            self._sensing.tracker.shift(jump)
            self._scan = self._scan and self._scan.transformed(jump.matrix())

    def _sense(
        self, now: float, pose: Pose, reading: tuple[Floats, ArrayLike, ArrayLike, float, float]
    ) -> None:
        costmap, settings = self.costmap, self._settings
        observation = scan_observation(*reading, self._lidar, costmap.grid.resolution)
        scan = LidarScan(*reading, now)
        if scan.ranges.any():  # a lidar that gives no reading at all is not seeing
            self._scan = scan
        observation = observation.without_body(costmap.robot, pose)
        if not self._is_like_nav2:
            speed, tracks_motion = settings.desired_linear_vel, settings.avoid_moving_obstacles
            observation = self._sensing.sort(
                costmap, observation, scan, now, self._lidar, speed, tracks_motion, pose
            )
        costmap.observe([observation], pose, now)

    def _plan(self, now: float, pose: Pose) -> None:
        navigator, velocity = self.navigator, self.follower.wheel_velocity
        if isinstance(navigator, Navigator):
            navigator.braking_distance = self._settings.braking_distance(velocity.linear)
        if self._itinerary and isinstance(navigator, Navigator):
            self._itinerary.step(navigator, pose, now)
        else:
            navigator.step(pose, now)
        was_timed, self.timed_path = self.timed_path, None
        if self._settings.avoid_moving_obstacles and not self.has_arrived:
            tracks, may_swerve = (
                self._sensing.tracks_to_avoid(now),
                navigator.state is not State.ARRIVED,
            )
            self.timed_path = self._avoidance.step(
                now, pose, velocity, navigator.remaining, tracks, may_swerve=may_swerve
            )
        if self.timed_path:
            self.follower.set_path(self.timed_path.poses, now + self.timed_path.times)
        elif was_timed or navigator.plan is not self._followed:
            self.follower.set_path(navigator.remaining)
        if was_timed or self.timed_path or navigator.plan is not self._followed:
            self.follower.set_speed_limits(navigator.planner.speed_limits.places(self.path))
        self._followed = navigator.plan
