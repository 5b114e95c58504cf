"""A site's traffic rules, and their form on the cells of one costmap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import CLEARANCE, LETHAL
from astar_planner.geometry import Floats
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.one_way_zones import OneWayZone
from astar_planner.maps.speed_zones import SpeedZones, grown
from astar_planner.planners.traffic import _cell_rules
from astar_planner.settings import MotionSettings, Settings, checked

CELL_RULE = np.dtype([("slowing", "u1"), ("flow", "i1", 2), ("along", "u1"), ("against", "u1")])
CellRules: TypeAlias = NDArray[np.uint8]  # the bytes of a `CELL_RULE` for each cell of the terrain
_FLOW_LENGTH, _PENALTY_UNITS, _CROSSING, _FORBIDDEN, _FULL_SPEED = _cell_rules.SCALES
WRONG_WAY = "every way that is open runs against a one-way zone"
_BARRIER_CELLS, _BARRIER_PERIOD = 2, 6
_SIDES = {"right": 1, "middle": 0, "left": -1}


@dataclass(frozen=True, eq=False)
class TrafficRules:
    """What a path should heed besides obstacles. Give it to a planner as its `traffic`.

    Attributes:
        speed_zones: A metre there costs as many metres as it takes longer to drive.
        one_way_zones: Where two overlap, the later one holds.
        keep_to: "right", "left" or "middle" of corridors, or "none".
        max_corridor_width: In metres. Wider places have no sides.
    """

    speed_zones: SpeedZones | None = None
    one_way_zones: Sequence[OneWayZone] = ()
    keep_to: str = Settings.keep_to
    max_corridor_width: float = Settings.max_corridor_width

    def __post_init__(self) -> None:
        checked("keep_to", self.keep_to)
        checked("max_corridor_width", self.max_corridor_width)
        object.__setattr__(self, "one_way_zones", tuple(self.one_way_zones))

    @property
    def forbids_a_direction(self) -> bool:
        """Whether a way that is open may still be ruled out."""
        return any(zone.penalty is None for zone in self.one_way_zones)


class TrafficModel:
    """A planner's rules and speeds. The planners that work for it share this with it."""

    def __init__(self) -> None:
        self.rules, self.motion = TrafficRules(), MotionSettings()
        self._made: dict[bool, tuple[tuple[object, ...], CellRules]] = {}

    def cell_rules(self, field: CostField, with_sides: bool = True) -> CellRules | None:
        """None if there are no rules. It is the same array until they or the map change."""
        rules, top_speed = self.rules, self.motion.desired_linear_vel
        with_sides &= rules.keep_to != "none"
        if not (rules.speed_zones or rules.one_way_zones or with_sides):
            return None
        grid, layers = field.grid, field.layers
        walls = (field.robot, layers.static.version, layers.keep_out.version) if with_sides else ()
        key = rules, top_speed, grid.bounds, grid.resolution, grid.origin, walls
        made = self._made.get(with_sides)
        if not made or made[0] != key:
            made = self._made[with_sides] = key, _on_cells(rules, field, top_speed, with_sides)
        return made[1]


def surcharges(field: CostField, cell_rules: CellRules, tails: Floats, heads: Floats) -> Floats:
    """The metres that the rules add to each of those short lines; infinity if it is forbidden."""
    ends = (np.column_stack(field.grid.to_grid(end[:, 0], end[:, 1])) for end in (tails, heads))
    return _cell_rules.surcharges(field.terrain, cell_rules, *ends) * field.grid.resolution


def _on_cells(
    rules: TrafficRules, field: CostField, top_speed: float, with_sides: bool
) -> CellRules:
    grid, layers = field.grid, field.layers
    bordered = np.zeros(field.terrain.shape, CELL_RULE)
    raw, cells = bordered.reshape(-1).view(np.uint8), bordered[1:-1, 1:-1]
    if with_sides:  # what sensors see would move the sides with every scan
        walls = (grid.data < 0) | (grid.data >= layers.static.lethal_threshold)
        walls = np.pad(walls | (layers.keep_out.least_costs == LETHAL), 1, constant_values=True)
        lengths = rules.max_corridor_width, field.robot.width / 2 + CLEARANCE
        widest, least_gap = (metres / grid.resolution for metres in lengths)
        _cell_rules.keep_to_side(
            walls.view(np.uint8), raw, widest, least_gap, _SIDES[rules.keep_to]
        )
    for zone in rules.one_way_zones:
        (box, inside), yaw = zone.cells_on(grid), zone.yaw - grid.origin.yaw
        flow = round(_FLOW_LENGTH * math.cos(yaw)), round(_FLOW_LENGTH * math.sin(yaw))
        against = round(_PENALTY_UNITS * (zone.penalty - 1)) if zone.penalty else _FORBIDDEN
        cells[box.slices][inside] = np.array((0, flow, 0, against), CELL_RULE)
        if not zone.penalty and all(flow) and abs(flow[0]) != abs(flow[1]) and inside.any():
            cells["against"][box.slices][inside] = _barriers(inside, yaw)
    if rules.speed_zones:
        cells["slowing"] = _slowing(rules.speed_zones, grid, top_speed)
    return raw


def _barriers(inside: NDArray[np.bool_], yaw: float) -> NDArray[np.int_]:
    """For a zone at a slant to the grid, whose steps cannot cross it without some going upstream.

    They may do so between barriers that run across the zone, so no path gets far that way.
    """
    rows, columns = np.nonzero(inside)
    along = columns * math.cos(yaw) + rows * math.sin(yaw)
    from_a_barrier = along - (along.min() + along.max() - _BARRIER_CELLS) / 2
    return np.where(from_a_barrier % _BARRIER_PERIOD < _BARRIER_CELLS, _FORBIDDEN, _CROSSING)


def _slowing(zones: SpeedZones, grid: GridMap, top_speed: float) -> NDArray[np.uint8]:
    slowing = np.empty(grid.data.shape, np.uint8)
    for band in grid.bounds.bands(64):
        rows, columns = np.mgrid[band.slices].reshape(2, -1) + 0.5
        speeds = zones.limits_at(np.column_stack(grid.to_world(columns, rows)), top_speed)
        steps = np.maximum(np.rint(_FULL_SPEED * speeds / top_speed), 1)
        slowing[band.slices] = (_FULL_SPEED - steps).reshape(-1, grid.width)
    return grown(slowing, 1)  # so that all of a cell that it leaves at full speed has no limit
