"""A fleet's robots and settings, and what it knows of each robot."""

import enum
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from astar_planner.fleet.released_path import Polyline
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
        2.0,
        "Time for which a robot that was told to stop must be at rest",
        limits=(0.1, 60),
        unit="s",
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
    OFF_HEADING = "It has come to its goal, but does not turn to the goal's heading"
    NO_ROOM = (
        "It stands too near a wall or another robot to turn, so it must be moved by other means"
    )
    STALLED = "It is silent or does not move, so the others plan round it"
    STOPPING = "It has strayed, stalled for long or is blocked, so it is stopped and planned afresh"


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
        progress: When it last got further, and the metres of its move that were then left.
        restarts: How often it has been planned afresh since it last finished a move.
        at_rest: Since when and where it has stood, after it was told to stop.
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
    progress: tuple[float, float] = 0.0, math.inf
    restarts: int = 0
    was_silent: bool = False
    is_stopping: bool = False
    at_rest: tuple[float, Pose] | None = None
    strayed_to: tuple[float, float] | None = None
    lacks_room: bool = False
    failure: tuple[RobotState, float] | None = None
    corners: Polyline = field(default_factory=list)
    is_path_outdated: bool = False
