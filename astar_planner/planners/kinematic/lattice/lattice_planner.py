"""The state lattice planner, for cars, differential drives and omnidirectional robots.

Pivtoraiko, Knepper and Kelly, "Differentially Constrained Mobile Robot Motion Planning in State
Lattices", 2009.
"""

import os
from typing import Literal

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.kinematic.kinematic_planner import KinematicPlanner
from astar_planner.planners.kinematic.lattice._control_set import ControlSet
from astar_planner.planners.kinematic.lattice.lattice_connector import LatticeConnector
from astar_planner.planners.kinematic.lattice.lattice_file import load_lattice
from astar_planner.planners.kinematic.lattice.primitives import Lattice, make_lattice
from astar_planner.planners.kinematic.lattice.swept_cells import control_set_for
from astar_planner.planners.kinematic.motion_model import MotionModel
from astar_planner.planners.kinematic.obstacle_heuristic import ObstacleHeuristic
from astar_planner.planners.kinematic.problem import KinematicProblem
from astar_planner.settings import Settings, checked


class LatticePlanner(KinematicPlanner):
    """Plans with a fixed set of motion primitives, from the exact start to the exact goal.

    The arguments that are not listed are those of `HybridAStar`.

    Args:
        lattice_filepath: A file of Nav2's primitives. It takes the place of `turning_radius`,
            `turn_in_place` and `allow_sideways`. Without one, the planner makes its own set.
        allow_sideways: Whether the robot is omnidirectional.
        weight: A path costs at most this times the least on the lattice. "auto" aims at 1.3, but
            takes a path with a looser `bound` where proving that would take long.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0] * 60] * 60), Robot(radius=0.2))
    >>> plan = LatticePlanner(costmap, allow_sideways=True).plan(Pose(1, 1), Pose(1, 2))
    >>> round(plan.length, 2), round(float(abs(plan.poses[:, 2]).max()), 2)
    (1.0, 0.0)
    """

    def __init__(
        self,
        costmap: Costmap,
        lattice_filepath: str | os.PathLike[str] | Lattice | None = Settings.lattice_filepath,
        *,
        turning_radius: float = Settings.turning_radius,
        allow_reverse: bool = Settings.allow_reverse,
        turn_in_place: bool = Settings.turn_in_place,
        allow_sideways: bool = Settings.allow_sideways,
        weight: float | Literal["auto"] = Settings.weight,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
        goal_heading_mode: str = Settings.goal_heading_mode,
        reverse_penalty: float = Settings.reverse_penalty,
        non_straight_penalty: float = Settings.non_straight_penalty,
        change_penalty: float = Settings.change_penalty,
        rotation_penalty: float = Settings.rotation_penalty,
        memory_limit: float = Settings.memory_limit,
        allow_reverse_escape: bool = Settings.allow_reverse_escape,
    ) -> None:
        given, self._lattice = lattice_filepath, None
        if given:
            self._lattice = lattice = given if isinstance(given, Lattice) else load_lattice(given)
            turning_radius, turn_in_place = lattice.turning_radius, lattice.turns_in_place
            allow_sideways = lattice.moves_sideways
        model = MotionModel(
            turning_radius,
            allow_reverse,
            turn_in_place,
            reverse_penalty,
            non_straight_penalty,
            change_penalty,
            rotation_penalty,
            allow_sideways,
        )
        self._weight = checked("weight", weight)
        super().__init__(
            costmap,
            model,
            cost_weight,
            smooth,
            goal_heading_mode,
            memory_limit,
            allow_reverse_escape,
        )

    @property
    def lattice(self) -> Lattice | None:
        """Those of its file."""
        return self._lattice

    def _forget(self) -> None:
        super()._forget()
        self._controls: dict[tuple[object, ...], ControlSet] = {}

    def _connector(
        self, heuristics: tuple[ObstacleHeuristic, ObstacleHeuristic]
    ) -> LatticeConnector:
        weight = None if self._weight == "auto" else self._weight
        return LatticeConnector(
            self._search, heuristics, self._components, self._controls_for, weight
        )

    def _controls_for(self, problem: KinematicProblem) -> ControlSet | None:
        """None for a problem with other moves, such as backing out of the start."""
        field, model = problem.costmap.field, self._options.model
        if problem.options.model != model:
            return None
        if (key := (field.robot, field.disc_radius, field.grid.resolution)) not in self._controls:
            self._controls = {
                key: control_set_for(self._lattice_at(field.grid.resolution), problem)
            }
        return self._controls[key]

    def _lattice_at(self, resolution: float) -> Lattice:
        if self._lattice:
            return self._lattice.for_cells_of(resolution)
        model = self._options.model
        kind = "omni" if model.allow_sideways else "diff" if model.turns_in_place else "ackermann"
        return make_lattice(kind, model.turning_radius, resolution)
