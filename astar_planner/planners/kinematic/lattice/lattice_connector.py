"""Connects two poses on the lattice or, where that has no way, off it."""

import math
from collections.abc import Callable

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._obstacle_heuristic import CostToGoal
from astar_planner.planners.kinematic.lattice._control_set import ControlSet
from astar_planner.planners.kinematic.lattice._search import LatticeSearch
from astar_planner.planners.kinematic.motion_model import Moves, cell_of
from astar_planner.planners.kinematic.obstacle_heuristic import ObstacleHeuristic
from astar_planner.planners.kinematic.pose_connector import PoseConnector
from astar_planner.planners.kinematic.problem import Failure, KinematicProblem, Proof, Search

_AUTO_WEIGHT, _GREEDY = 1.3, 1000.0
_PATIENCE = 1000  # expansions without progress
_STEPS_BETWEEN_CHECKS = 256
_ANALYTIC_RADII, _LEAST_ANALYTIC_RANGE = 6, 48.0  # turning radii; cells


class LatticeConnector(PoseConnector):
    """A lattice misses tight spots, and is slow to prove a goal out of reach.

    So when its search stalls, `search` has a turn. With a `weight`, the lattice then goes on until
    it has beaten that path, or shown it to be within the weight. With None, it leaves it at that.
    """

    def __init__(
        self,
        search: Search,
        heuristics: tuple[ObstacleHeuristic, ObstacleHeuristic],
        components: ComponentCache,
        controls_for: Callable[[KinematicProblem], ControlSet | None],
        weight: float | None,
    ) -> None:
        super().__init__(search, heuristics, components)
        self._controls_for, self._weight = controls_for, weight

    def connect(self, problem: KinematicProblem) -> Moves | Failure:
        """Also sets `proof`."""
        self.proof = None
        if (moves := self._nearly_straight(problem)) is not None:
            return moves
        if problem.patience < math.inf or not (controls := self._controls_for(problem)):
            return super().connect(problem)
        if failure := self._failure_on_the_grid(problem):
            return failure
        search = self._lattice_search(problem, controls)
        try:
            return self._best_of(search, problem)
        finally:
            self.expanded += search.expanded

    def _nearly_straight(self, problem: KinematicProblem) -> Moves | None:
        """One curve that the straight line shows to be within the weight needs no primitives."""
        checker, start, target = problem.checker(), problem.start, problem.target
        if self._weight == 1 or (moves := _paths.free_curve(checker, start, target)) is None:
            return None
        _, cost = _paths.smooth(checker, start, target, moves, False, problem.termination.check)
        least = math.hypot(target["pose"]["x"] - start["x"], target["pose"]["y"] - start["y"])
        if not cost < min(self._weight or _AUTO_WEIGHT, _AUTO_WEIGHT) * least:
            return None
        self.proof = Proof(cost, max(cost / least, 1.0))
        return moves

    def _lattice_search(self, problem: KinematicProblem, controls: ControlSet) -> LatticeSearch:
        options, start, goal = problem.options, problem.start, problem.target["pose"]
        heuristic: CostToGoal = self._to_goal.toward(cell_of(goal), cell_of(start))
        if problem.cell_rules is not None and self._weight == 1:
            heuristic = CostToGoal()  # as the 2D cost under traffic rules is no lower bound
        radius = options.model.turning_radius / problem.costmap.grid.resolution
        return LatticeSearch(
            problem.checker(),
            controls,
            heuristic,
            start,
            problem.target,
            min(self._weight or _AUTO_WEIGHT, _GREEDY),
            max(_ANALYTIC_RADII * radius, _LEAST_ANALYTIC_RANGE),
            int(options.memory_limit * 1e6) // 2,
        )

    def _best_of(self, search: LatticeSearch, problem: KinematicProblem) -> Moves | Failure:
        _advance(search, problem, _PATIENCE)
        other, other_cost = None, math.inf
        if search.cost == math.inf:
            if isinstance(found := super().connect(problem), Failure):
                return found
            checker, check = problem.checker(), problem.termination.check
            other, other_cost = _paths.smooth(
                checker, problem.start, problem.target, found, problem.options.smooth, check
            )
            search.beat(other_cost)
        if self._weight:
            _advance(search, problem, math.inf)
        if problem.cell_rules is None or self._weight == 1:
            self.proof = Proof(search.cost, search.bound)
        return search.path() if other is None or search.cost < other_cost else other


def _advance(search: LatticeSearch, problem: KinematicProblem, patience: float) -> None:
    while not (search.is_finished or search.is_out_of_memory) and search.stalled < patience:
        problem.termination.check()
        search.advance(_STEPS_BETWEEN_CHECKS)
