"""The keep-out filter's `override_lethal_cost`, which lets a robot drive out of a zone."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import components_of
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import TransformError
from astar_planner.maps.grid_map import OCCUPIED, Cell, GridMap
from astar_planner.params.costmap_section import CostmapSection
from astar_planner.ros.common.frames import Frames


class KeepOutOverride:
    """Lowers the cost of the one zone that the robot is in. All other zones stay lethal."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._opened: tuple[GridMap, NDArray[np.bool_]] | None = None  # the mask, and the zone

    def apply(self, costmap: Costmap, mask: GridMap | None, section: CostmapSection) -> None:
        """Opens the robot's zone of `mask` on the costmap, or closes the one that it has left."""
        cost = section.keep_out.lethal_override_cost if section.keep_out else None
        if mask and cost is not None and (cell := self._robot_cell_in_zone(mask, section)):
            if not (self._opened and self._opened[0] is mask and self._opened[1][cell[::-1]]):
                zones = components_of(mask.data == OCCUPIED)
                zone = zones.cells(zones.of(cell))
                data = np.where(zone, min(round(cost * OCCUPIED / LETHAL), OCCUPIED - 1), mask.data)
                costmap.set_keep_out(GridMap(data, mask.resolution, mask.origin))
                self._opened = mask, zone
        elif self._opened:
            costmap.set_keep_out(mask)
            self._opened = None

    def _robot_cell_in_zone(self, mask: GridMap, section: CostmapSection) -> Cell | None:
        with suppress(TransformError):
            frames = section.global_frame, section.settings.robot_base_frame
            cell = mask.cell_at(*self._frames.robot_pose(*frames)[:2])
            if cell and mask.data[cell[::-1]] == OCCUPIED:
                return cell
        return None
