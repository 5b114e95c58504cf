"""What a `GoalSession` is given: its inputs, and the interfaces to the costmap, TF and topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Floats, Pose, Velocity
from astar_planner.navigation.itinerary import Pause
from astar_planner.navigation.settings import (
    AvoidanceSettings,
    BeyondMapSettings,
    NavigationSettings,
    SavingSettings,
)
from astar_planner.perception.tracks import Track
from astar_planner.planners.planner import Planner
from astar_planner.settings import Settings, setting


@dataclass(frozen=True)
class SessionSettings(
    SavingSettings, BeyondMapSettings, AvoidanceSettings, NavigationSettings, Settings
):
    """The settings that a goal session reads. A node adds its own."""

    robot_base_frame: str = setting("base_link", "TF frame of the robot, where paths start")
    transform_tolerance: float = setting(
        1.0, "How long to wait for a transform", limits=(0, 60), unit="s"
    )
    max_pose_age: float = setting(
        5.0,
        "Greatest age of a TF pose that is still planned from; 0 accepts any",
        limits=(0, 1e6),
        unit="s",
    )
    rolling_window: bool = setting(
        False, "Use no map, but a costmap that moves with the robot, as outdoors on GPS"
    )


SettingsT = TypeVar("SettingsT", bound=SessionSettings)
_SettingsT_contra = TypeVar("_SettingsT_contra", bound=SessionSettings, contravariant=True)


@dataclass(eq=False)
class StampedPose:
    """A pose in any TF frame: a 4 x 4 matrix, and a stamp in nanoseconds or 0 for the latest."""

    matrix: Floats
    frame: str
    stamp: int = 0


@dataclass(eq=False)
class Goal:
    """A goal holds until the next one comes, or until the robot arrives.

    Attributes:
        pose: None once the goal has been reached or refused.
        refusal: Why it was refused, if it was.
        via: Poses to pass on the way there.
        reached: How many of those, and then of the goal itself, the robot has been to.
        pause: If it is still at a stop. A change of settings must not send it off.
    """

    pose: StampedPose | None
    refusal: str = ""
    via: Sequence[StampedPose] = ()
    reached: int = 0
    pause: Pause | None = None


@dataclass(frozen=True)
class SessionInputs(Generic[SettingsT]):
    """The latest of each input. A newer value replaces one that the session has not yet read."""

    settings: SettingsT
    goal: Goal | None = None
    initial_pose: StampedPose | None = None


class CostmapProvider(Protocol[_SettingsT_contra]):
    """Keeps the costmap up to date. `frame` is the map's TF frame."""

    frame: str

    def refresh(self, settings: _SettingsT_contra) -> Costmap | None:
        """Applies the maps and sensor readings that have come. None until there is a map."""


class PlannerProvider(Protocol):
    """Chooses and builds the planner."""

    def name_for(self, costmap: Costmap, settings: Settings) -> str:
        """The name of the planner that `planner_for` would give."""

    def planner_for(self, costmap: Costmap, settings: Settings) -> Planner:
        """A planner on that costmap."""


class TransformProvider(Protocol):
    """TF. Its methods never wait: they raise `TransformError` if there is no answer yet."""

    has_seen_robot: bool

    def robot_pose(
        self, map_frame: str, robot_frame: str, max_age: float, age_setting: str
    ) -> Pose:
        """The robot's latest pose. The error for one older than `max_age` names `age_setting`."""

    def transform_pose(self, pose: StampedPose, map_frame: str, may_be_ahead: bool) -> Pose:
        """Transforms `pose` in place, so that it then stays fixed on the map.

        With `may_be_ahead`, a stamp that TF has not reached takes the latest transform.
        """


class MotionProvider(Protocol[_SettingsT_contra]):
    """What moves round the robot, and how the robot itself moves."""

    def now(self) -> float:
        """The robot's time, in seconds."""

    def tracks_to_avoid(self) -> list[Track]:
        """As of now, without those that are obstacles on the costmap instead."""

    def pose_age(self) -> float:
        """Of the robot's pose that was last looked up, in seconds."""

    def velocity(self, settings: _SettingsT_contra) -> Velocity:
        """The robot's."""


class SessionPublisher(Protocol):
    """The topics that a session writes to."""

    def publish_path(self, poses: Floats, frame: str, times: Floats | None = None) -> None:
        """The path to follow, with the seconds until each pose. An empty one stops the robot."""

    def publish_speed_limits(self, places: Floats) -> None:
        """Those of the path that is published next, as rows of x, y and m/s."""

    def publish_explored(self, planner: Planner, frame: str) -> None:
        """The cells that the search for that path expanded."""
