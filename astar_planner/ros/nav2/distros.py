"""All that differs between the `nav2_msgs` of Humble, Jazzy, Kilted and Lyrical.

It looks at the messages, not at the release's name, as fields have also come within a release.
"""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

from geometry_msgs.msg import PoseStamped
from nav2_msgs import msg, srv

from astar_planner.geometry import Pose, as_pose

_Message = TypeVar("_Message")

# None where the release lacks it.
CostmapUpdate = getattr(msg, "CostmapUpdate", None)  # Humble
ClearCostmapAroundPose = getattr(srv, "ClearCostmapAroundPose", None)  # Humble and Kilted
GetCosts = getattr(srv, "GetCosts", None) or getattr(srv, "GetCost", None)  # Humble


def filled(message: _Message, **fields: object) -> _Message:
    """Sets those of the fields that this release's message has."""
    for name, value in fields.items():
        if hasattr(message, name):
            setattr(message, name, value)
    return message


def error_code(result: object, name: str) -> int:
    """The result's constant of that name. Humble has none."""
    return int(getattr(result, name, 0))


def goals_of(request: Any) -> list[PoseStamped]:
    """The poses that either action's path must pass, in order."""
    if hasattr(request, "goal"):
        return [*getattr(request, "viapoints", ()), request.goal]  # Lyrical
    if not hasattr(request.goals, "header"):
        return list(request.goals)
    # From Kilted on, they share a header, and a pose without one of its own takes that.
    outer, poses = request.goals.header, [copy.copy(pose) for pose in request.goals.goals]
    for pose in poses:
        if not pose.header.frame_id:
            pose.header = outer
    return poses


def validity_options(request: Any) -> dict[str, Any]:
    """What Kilted and Lyrical have added to `IsPathValid`, as far as it is there."""
    fields = request.get_fields_and_field_types()
    return {name: getattr(request, name) for name in fields if name != "path"}


def layers_to_clear(request: Any) -> list[str]:
    """Lyrical may name some; none means all."""
    return list(getattr(request, "plugins", ()))


def cost_query_poses(request: Any, place: Callable[[PoseStamped], Pose]) -> list[Pose]:
    """Jazzy's `GetCost` has one, in the map's frame. Later releases have any number, in any."""
    if hasattr(request, "poses"):
        return [place(pose) for pose in request.poses]
    return [as_pose((request.x, request.y, request.theta), "the pose")]
