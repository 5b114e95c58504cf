"""What `astar_planner::Planner` calls. The server makes one plan at a time, over all instances."""

import math
import weakref
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from astar_planner.errors import MADE_BY, PlanningCancelledError
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.request_handler import RequestHandler
from astar_planner.ros.common.error_reporting import reason_of
from astar_planner.ros.nav2.error_codes import GoalError, goal_error
from astar_planner.ros.plugin.costmap_mirror import Corners, CostmapMirror, enters_inscribed_cell
from astar_planner.ros.plugin.plugin_parameters import Declaration, PluginParameters

_ANY_LAYER = "obstacles on the costmap"
_mirrors: "weakref.WeakValueDictionary[int, CostmapMirror]" = weakref.WeakValueDictionary()


class PlannerPlugin:
    """Serves one planner id, from the server's configure transition to its cleanup.

    Args:
        planner_id: The name of its section of parameters.
        parameters: All the server's, by full name.
        costmap_address: Instances on the same costmap share one copy of it.

    Raises:
        ValueError: A parameter is bad.
    """

    def __init__(
        self, planner_id: str, parameters: Mapping[str, object], costmap_address: int
    ) -> None:
        self._parameters = PluginParameters(planner_id, parameters)
        self._mirror = _mirrors.setdefault(costmap_address, CostmapMirror())
        self._handler = RequestHandler(is_plugin=True)
        self._last_end: tuple[float, ...] | None = None

    def declarations(self) -> list[Declaration]:
        """The parameters for the node to declare."""
        return self._parameters.declarations

    def summary(self) -> str:
        """How it has understood its parameters, for the log."""
        parameters, choice = self._parameters, self._parameters.choice
        planner = f"astar_planner's {choice.settings.planner}"
        ignored = f". Of no use here: {', '.join(parameters.ignored)}" if parameters.ignored else ""
        return f"{parameters.planner_id}: {choice.summary(planner)}{ignored}"

    def set_parameters(self, changes: Mapping[str, object]) -> None:
        """Applies them from the next plan on, or raises ValueError and changes nothing."""
        self._parameters = self._parameters.changed(changes)

    def read_costmap(
        self,
        cells: memoryview,
        shape: tuple[int, int],
        resolution: float,
        origin: tuple[float, float],
        footprint: Corners,
        padded_footprint: Corners,
    ) -> None:
        """Called before each plan, with the costmap locked. `cells` is valid only meanwhile."""
        costs = np.frombuffer(cells, np.uint8).reshape(shape)
        self._mirror.read(costs, resolution, Pose(*origin), footprint, padded_footprint)

    def plan(
        self, poses: Sequence[Sequence[float]], now: float, is_cancelled: Callable[[], bool]
    ) -> bytes:
        """A path from the first of `poses` through the others, as doubles: x, y, yaw, x, ...

        Raises:
            GoalError: There is none, for whatever reason.
        """
        try:
            checked = [_checked(pose, index) for index, pose in enumerate(poses)]
            return self._plan(checked, now, is_cancelled).tobytes()
        except GoalError:
            raise
        except PlanningCancelledError as error:
            raise GoalError("CANCELLED", str(error)) from None
        except Exception as error:
            raise GoalError("UNKNOWN", reason_of(error)) from None

    def _plan(self, poses: list[Pose], now: float, is_cancelled: Callable[[], bool]) -> Floats:
        parameters = self._parameters
        # The server plans through poses by one call for each leg, from where the last has ended.
        continues_last, self._last_end = poses[0][:2] == self._last_end, None
        asked = parameters.planner_id, parameters.choice, self._mirror.refresh(), poses, now
        answer = self._handler.answer(*asked, is_cancelled, continues_last)
        if not answer.error and enters_inscribed_cell(answer.planner.costmap.field, answer.poses):
            answer.planner.forget_routes()
            answer = self._handler.answer(*asked, is_cancelled, continues_last)
        if answer.error:
            # The server does not tell if the start is the robot's, which a recovery could move.
            failure = goal_error(answer, poses[1:], start_is_given=False)
            # Its costmap does not tell the map's obstacles from those of a sensor or a zone.
            raise GoalError(failure.code, str(failure).replace(MADE_BY["map"], _ANY_LAYER))
        self._last_end = tuple(answer.poses[-1, :2].tolist())
        return answer.poses


def _checked(pose: Sequence[float], index: int) -> Pose:
    if not all(map(math.isfinite, pose)):
        end = "goal" if index else "start"
        raise GoalError(f"{end.upper()}_OUTSIDE_MAP", f"the {end} holds NaN or infinity")
    return Pose(*pose)
