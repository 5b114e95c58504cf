"""The settings of navigation: routes, moving obstacles, goals beyond the map, and saving."""

import math
from dataclasses import dataclass

from astar_planner.geometry import Pose, turn_between
from astar_planner.settings import MotionSettings, SettingGroup, setting

SAME_BLOCKAGE = 3.0  # metres within which two places that block a route count as one


@dataclass(frozen=True)
class NavigationSettings(SettingGroup):
    """When a route is given up, and when the robot has arrived."""

    switch_margin: float = setting(
        0.5, "Cost that another route must save to replace a valid one", limits=(0, 1e6), unit="m"
    )
    replan_period: float = setting(
        0.2,
        "Least time between searches for a better route; a blocked route is replaced at once",
        limits=(0, 1e6),
        unit="s",
    )
    max_route_deviation: float = setting(
        0.5, "Distance from its route at which the robot gets a new one", limits=(0, 1e6), unit="m"
    )
    xy_goal_tolerance: float = setting(
        0.25, "Distance from the route's end that counts as arrived", limits=(0, 1e6), unit="m"
    )
    yaw_goal_tolerance: float = setting(
        0.25, "Heading error that counts as arrived", limits=(0, 7), unit="rad"
    )
    obstacle_persistence: float = setting(
        30.0,
        "Time unseen after which a sensed obstacle is only a cost; 0 keeps it for ever",
        limits=(0, 1e9),
        unit="s",
    )
    max_wait: float = setting(
        60.0,
        "Longest wait for a sensed obstacle to go, to save a long detour; 0 never waits",
        limits=(0, 1e9),
        unit="s",
    )
    wait_distance: float = setting(
        1.2, "How far before that obstacle it waits", limits=(0, 100), unit="m"
    )
    waypoint_pause: float = setting(
        0.0, "How long it stays at a waypoint at which it stops", limits=(0, 1e9), unit="s"
    )

    def is_within_goal_tolerance(self, pose: Pose, end: Pose) -> bool:
        """Whether a robot at `pose` has arrived at `end`, in both position and heading."""
        return (
            math.dist(pose[:2], end[:2]) <= self.xy_goal_tolerance
            and turn_between(pose.yaw, end.yaw) <= self.yaw_goal_tolerance
        )


@dataclass(frozen=True)
class AvoidanceSettings(MotionSettings):
    """How moving obstacles are passed."""

    avoid_moving_obstacles: bool = setting(
        True, "Track what moves, and plan in time round it; if off, all is a fixed obstacle"
    )
    personal_space: float = setting(
        0.35, "Gap that it likes to leave to a moving obstacle", limits=(0, 10), unit="m"
    )


@dataclass(frozen=True)
class BeyondMapSettings(SettingGroup):
    """For a goal that the map does not reach yet, as under SLAM."""

    plan_beyond_map: bool = setting(False, "Plan to a goal beyond the map, through unknown space")
    planning_range: float = setting(
        20.0,
        "How far the costmap reaches beyond the map, or from the robot with rolling_window",
        limits=(2, 1000),
        unit="m",
    )

    def margin_in_cells(self, resolution: float) -> int:
        """How much unknown space goes round a map."""
        return math.ceil(self.planning_range / resolution) if self.plan_beyond_map else 0


@dataclass(frozen=True)
class SavingSettings(SettingGroup):
    """Which requests are saved, for `astar-planner plan FILE`."""

    save_requests: str = setting(
        "none", "Which requests to save as files", words=("none", "failed", "all")
    )
    request_folder: str = setting("", "Where they are saved; empty for ~/.ros/astar_planner")
    request_folder_limit: float = setting(
        50.0, "Disk that they may take; the oldest are deleted", limits=(0.01, 1e6), unit="MB"
    )
