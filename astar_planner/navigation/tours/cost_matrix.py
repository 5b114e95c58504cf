"""The cost of driving from each of many stops to each other one."""

import itertools
import os
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningCancelledError, PlanningError, PlanningTimeoutError
from astar_planner.geometry import Floats, Pose, as_pose
from astar_planner.maps.grid_map import Cell
from astar_planner.navigation.tours.ordering import check_stop_count
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.grid.distance_field import DistanceField
from astar_planner.planners.grid.off_centre import joins_its_cell
from astar_planner.planners.planner import Planner
from astar_planner.planners.traffic.rules import TrafficRules
from astar_planner.search.termination import Cancel, TerminationCondition
from astar_planner.settings import MotionSettings, Settings

_MOST_THREADS = 4  # each takes 8 bytes a cell, or 16 under traffic rules


def cost_matrix(
    costmap: Costmap,
    poses: Sequence[Pose],
    cost_weight: float = Settings.cost_weight,
    *,
    traffic: TrafficRules | None = None,
    motion: MotionSettings | None = None,
    timeout: float | None = None,
    cancel: Cancel | None = None,
) -> Floats:
    """`[i, j]` is the cost of `AStar`'s plan from pose i to pose j; infinity if there is none.

    It takes one search from each pose. The other arguments are as for a planner and its `plan`.

    >>> from astar_planner import GridMap, Robot
    >>> costmap = Costmap(GridMap([[0, 0, 0, 100, 0]], resolution=1), Robot(radius=0))
    >>> cost_matrix(costmap, [(0.5, 0.5), (2.5, 0.5), (4.5, 0.5)], cost_weight=0)[0].tolist()
    [0.0, 2.0, inf]
    """
    check_stop_count(len(poses))
    stops = [as_pose(pose, f"pose {index}") for index, pose in enumerate(poses)]
    planner, termination = AStar(costmap, cost_weight, False), TerminationCondition(timeout, cancel)
    planner.traffic, planner.motion = traffic or planner.traffic, motion or planner.motion
    costs = np.full((len(stops), len(stops)), np.inf)
    with costmap.read_lock(termination.check):
        cells = {
            index: cell
            for index, stop in enumerate(stops)
            if (cell := costmap.grid.cell_at(stop.x, stop.y))
            and joins_its_cell(costmap, stop, cell)
        }
        between = _between_cells(planner, list(cells.values()), termination)
        costs[np.ix_(list(cells), list(cells))] = between * costmap.grid.resolution
        # A pose that is too near an obstacle is entered and left by whichever side suits the trip.
        pairs = itertools.permutations(range(len(stops)), 2) if len(cells) < len(stops) else ()
        for i, j in pairs:
            if i not in cells or j not in cells:
                costs[i, j] = cost_between(planner, stops[i], stops[j], termination.is_over)
    np.fill_diagonal(costs, 0)
    return costs


def cost_between(planner: Planner, start: Pose, goal: Pose, cancel: Cancel | None = None) -> float:
    """Of its plan; infinity if there is none."""
    try:
        return planner.plan(start, goal, cancel=cancel).cost
    except (PlanningCancelledError, PlanningTimeoutError):
        raise
    except PlanningError:
        return np.inf


def _between_cells(
    planner: Planner, cells: list[Cell], termination: TerminationCondition
) -> Floats:
    """In cells. Where each way costs the same both ways, a search leaves out the cells done."""
    terrain, rules = planner.terrain, planner.cell_rules()
    places = np.array(cells, np.intp).reshape(-1, 2)
    indices = (places[:, 1] + 1) * terrain.shape[1] + places[:, 0] + 1
    labels = ConnectedComponents(terrain)
    components = np.array([labels.of(cell) for cell in cells])
    ranks = _outermost_first(places)
    costs = np.full((len(cells), len(cells)), np.inf)
    idle: queue.SimpleQueue[DistanceField] = queue.SimpleQueue()

    def fill_row(row: int, check: Callable[[], object]) -> None:
        wanted = (components == components[row]) & ((ranks >= ranks[row]) | (rules is not None))
        try:
            field = idle.get_nowait()
        except queue.Empty:
            field = DistanceField(terrain, planner.cost_weight, rules)
        costs[row, wanted] = field.to_all(cells[row], indices[wanted], check)
        idle.put(field)

    _in_parallel(fill_row, np.argsort(ranks).tolist(), termination)
    return costs if rules is not None else np.minimum(costs, costs.T)


def _outermost_first(places: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each one's turn. The stops that are left then lie ever closer together."""
    ranks, left = np.zeros(len(places), np.intp), np.arange(len(places))
    for rank in range(len(places)):
        outermost = np.hypot(*(places[left] - places[left].mean(axis=0)).T).argmax()
        ranks[left[outermost]], left = rank, np.delete(left, outermost)
    return ranks


def _in_parallel(
    work: Callable[[int, Callable[[], object]], None],
    rows: list[int],
    termination: TerminationCondition,
) -> None:
    """Only this thread asks `termination`, whose `cancel` is the caller's own code."""
    is_over = threading.Event()
    check = TerminationCondition(None, is_over).check
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        try:
            for future in [pool.submit(work, row, check) for row in rows]:
                termination.check()
                while not wait([future], timeout=0.005).done:
                    termination.check()
                future.result()
        finally:
            is_over.set()
