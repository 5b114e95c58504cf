"""What the Nav2 plugin and `planner_server` both do with a request."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.multi_goal import MultiGoalPlanner, PlannerCache
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.request import Nav2Rules, PlanningRequest, PlanningSetup
from astar_planner.navigation.request_folder import save_if_wanted
from astar_planner.navigation.settings import SavingSettings
from astar_planner.settings import CostmapSettings, RobotSettings, Settings


class Answer(NamedTuple):
    """The path through the first `goals_reached` goals, and the `error` on the way to the next.

    Attributes:
        planner: The one that made it.
        note: Where the request was saved, to end a message with; empty if it was not.
    """

    poses: Floats
    goals_reached: int
    error: PlanningError | None
    planner: MultiGoalPlanner
    note: str


class RequestHandler:
    """Keeps a planner for each id, reaches beyond the map, and saves requests.

    Attributes:
        last: The latest request, and where its planner id saves requests.
    """

    def __init__(self, is_plugin: bool) -> None:
        self._is_plugin, self._cache = is_plugin, PlannerCache(is_plugin)
        self._extended: Costmap | None = None
        self._extended_from: tuple[Costmap, int, int] | None = None  # its version, and the margin
        self.last: tuple[PlanningRequest, SavingSettings] | None = None

    def costmap_for(
        self, choice: PlannerChoice, costmap: Costmap, poses: Sequence[Pose]
    ) -> Costmap:
        """`costmap` or, for a pose at or beyond its edge, a copy with unknown space round it."""
        grid, radius = costmap.grid, costmap.robot.circumscribed_radius
        if not choice.beyond_map.plan_beyond_map or all(
            grid.distance_to_edge(pose.x, pose.y) > radius + grid.resolution for pose in poses
        ):
            return costmap
        margin = choice.beyond_map.margin_in_cells(grid.resolution)
        # The same object is kept as the map grows, and so are the routes on it.
        if not (self._extended and self._extended_from and self._extended_from[0] is costmap):
            self._extended = costmap.with_map(GridMap([[0]], grid.resolution))
        if self._extended_from != (source := (costmap, costmap.version, margin)):
            self._extended.set_layers(costmap.layers().grown(margin))
            self._extended_from = source
        return self._extended

    def answer(
        self,
        planner_id: str,
        choice: PlannerChoice,
        built: tuple[Costmap, Settings],
        poses: Sequence[Pose],
        now: float,
        cancel: Callable[[], bool],
        continues_last: bool = False,
    ) -> Answer:
        """From the first of `poses` through the others.

        `built` is a costmap and its settings, as for `padding_views`. The last three arguments
        are those of `MultiGoalPlanner.legs`.
        """
        (start, *goals), costmap = poses, self.costmap_for(choice, built[0], poses)
        planner = self._cache.get(planner_id, choice, costmap, built[1])
        rules = Nav2Rules(costmap.robot.padding, choice.keeps_approach_heading, self._is_plugin)
        settings = merged_settings(choice.settings, built[1])
        request = PlanningRequest(
            PlanningSetup(costmap, settings, False, rules, choice.site), start, (*goals,)
        )
        self.last = request, choice.saving
        pieces: list[Floats] = []
        failure = None
        try:
            for leg in planner.legs(start, goals, now, cancel, continues_last):
                pieces.append(leg.poses[1:] if pieces else leg.poses)
        except PlanningCancelledError:
            raise
        except PlanningError as error:
            failure, self.last = (
                error.with_traceback(None),
                (request.with_layers_kept(), choice.saving),
            )
        note = save_if_wanted(request, choice.saving, has_failed=bool(failure))
        path = np.concatenate(pieces) if pieces else np.empty((0, 3))
        return Answer(path, len(pieces), failure, planner, note)


@functools.lru_cache(8)
def merged_settings(planner: Settings, costmap: Settings) -> Settings:
    """Nav2 has `allow_unknown` for each planner, and the costmap's other settings for all."""
    values = costmap.values_of(RobotSettings, CostmapSettings)
    del values["allow_unknown"]
    return dataclasses.replace(planner, **values)
