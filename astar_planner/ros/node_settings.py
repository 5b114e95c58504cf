"""The settings that only a node has."""

from dataclasses import dataclass

from astar_planner.settings import Settings, setting


@dataclass(frozen=True)
class NodeSettings(Settings):
    """All of `planner_node`'s parameters."""

    robot_base_frame: str = setting("base_link", "TF frame of the robot, where paths start")
    transform_tolerance: float = setting(
        1.0, "How long to wait for a transform", limits=(0, 60), unit="s"
    )
    max_pose_age: float = setting(
        5.0, "Oldest TF pose to plan from; 0 accepts any", limits=(0, 1e6), unit="s"
    )
    map_subscribe_transient_local: bool = setting(
        True, "Ask for the latched map; turn off for a map publisher that is volatile"
    )
