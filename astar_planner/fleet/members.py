"""A fleet's robots and settings, and what it knows of each robot."""

import enum
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from astar_planner.fleet.released_path import Corners
from astar_planner.geometry import Pose
from astar_planner.robot import Robot
from astar_planner.settings import MotionSettings, SettingGroup, setting


class FleetRobot(NamedTuple):
    """A robot that can turn on the spot: its shape, and its top speeds in m/s and rad/s."""

    shape: Robot
    speed: float = MotionSettings.desired_linear_vel
    turn_rate: float = MotionSettings.max_angular_vel


@dataclass(frozen=True)
class FleetSettings(SettingGroup):
    """How far the fleet trusts its robots."""

    max_deviation: float = setting(
        0.15,
        "How far a robot may be from its path, or stop from its end; others leave it that room",
        limits=(0.02, 5),
        unit="m",
    )
    wall_margin: float = setting(
        0.05, "Gap between a wall and the circle that a robot turns in", limits=(0, 5), unit="m"
    )
    release_distance: float = setting(
        4.0, "How much path a robot is given ahead of it", limits=(0.1, 100), unit="m"
    )
    pose_timeout: float = setting(
        2.0, "Age of its pose at which a robot is given no more path", limits=(0.1, 1e6), unit="s"
    )
    stall_timeout: float = setting(
        10.0,
        "Time for which a silent or motionless robot is waited for, before others plan round it",
        limits=(0.1, 1e6),
        unit="s",
    )
    stopping_time: float = setting(
        2.0, "Time within which a robot stops once it is told to", limits=(0.1, 60), unit="s"
    )


class RobotState(enum.Enum):
    """What a robot of the fleet is doing."""

    UNKNOWN = "It has not reported a pose, so no robot may move"
    IDLE = "It has no goal"
    DRIVING = "It is on its way"
    WAITING = "It waits for another robot to pass"
    MAKING_WAY = "It is moving out of another robot's way"
    BOXED_IN = "The robots in its way have nowhere to go"
    NO_ROUTE = "No route leads to its goal, or only past a robot that has stalled"
    STALLED = "It is silent or does not move, so the others plan round it"
    STOPPING = "It is off its path or that is blocked, so it is stopped and planned afresh"


class FleetStatus(NamedTuple):
    """One robot's state, its goal, and how many goals it has reached."""

    state: RobotState
    goal: Pose | None
    trips: int


@dataclass(eq=False)
class Member:
    """Times are those of the fleet's clock.

    Attributes:
        goal_number: Of all the fleet's goals. The oldest is planned first.
        moves_to_goal: None until its plan leads there. Any moves beyond make way for others.
        last_moved: When and where it was last seen to move, or had no reason to.
        stopped_at: When it was told to stop, until it is planned afresh.
        failure: Why it has no plan, and since when.
        corners: Of the path that it was last given.
    """

    index: int
    name: str
    robot: FleetRobot
    pose: Pose | None = None
    seen_at: float = -math.inf
    goal: Pose | None = None
    goal_number: int = 0
    moves_to_goal: int | None = None
    trips: int = 0
    last_moved: tuple[float, Pose] | None = None
    stopped_at: float | None = None
    failure: tuple[RobotState, float] | None = None
    corners: Corners = field(default_factory=list)
    is_path_outdated: bool = False
