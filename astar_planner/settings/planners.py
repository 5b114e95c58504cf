"""The planners' settings. `planners/registry.py` says which groups each planner takes."""

import math
from dataclasses import dataclass
from typing import Literal

from astar_planner.settings.rules import SettingGroup, setting

HEADING_MODES = ("DEFAULT", "BIDIRECTIONAL", "ALL_DIRECTION")  # kernels take the index in this


@dataclass(frozen=True)
class AlgorithmSettings(SettingGroup):
    """Which planner runs."""

    # The planners import their defaults from here, so this cannot import their registry. A test
    # checks that the names agree.
    planner: str = setting(
        "auto",
        "Algorithm; auto is lattice for a lattice file or sideways motion, hybrid for a footprint "
        "or a car, and otherwise dstar_lite where the robot replans and astar for a single plan",
        words=(
            *("auto", "astar", "dijkstra", "bidirectional", "jps", "theta", "ara"),
            *("hierarchical", "dstar_lite", "hybrid", "lattice"),
        ),
    )


@dataclass(frozen=True)
class PathSettings(SettingGroup):
    """The constructor arguments that all planners share."""

    cost_weight: float = setting(
        2.0,
        "How much clearance counts against length; 0 gives the shortest path",
        limits=(0, 1000),
        ros_name="cost_travel_multiplier",
    )
    smooth: bool = setting(
        True, "Straighten the path and round its corners", ros_name="smooth_path"
    )


@dataclass(frozen=True)
class QuerySettings(SettingGroup):
    """The arguments of each call to `Planner.plan`. Changing them rebuilds nothing."""

    tolerance: float = setting(
        0.0, "How far from a blocked or unreachable goal a path may end", limits=(0, 1e6), unit="m"
    )
    timeout: float = setting(
        30.0, "Time allowed for one plan", limits=(0, 1e6), unit="s", ros_name="max_planning_time"
    )
    stop_at_waypoints: bool = setting(
        False, "Stop at each of several goals, on its heading; if off, pass all but the last"
    )


@dataclass(frozen=True)
class WeightSettings(SettingGroup):
    """How much cost a search may trade for speed."""

    weight: float | Literal["auto"] = setting(
        "auto",
        "astar, lattice: heuristic weight; a path costs at most this times the optimum, and inf is "
        "greedy. auto is 1 for astar; lattice then aims at 1.3, but puts speed first",
        kind=float,
        limits=(1, math.inf),
        words=("auto",),
    )


@dataclass(frozen=True)
class AStarSettings(WeightSettings):
    """The settings of A* on the grid."""

    connectivity: int = setting(
        8, "astar: how many neighbours a cell has", limits=(4, 8), only=(4, 8)
    )
    heuristic: str = setting(
        "auto",
        "astar: estimate of the cost to the goal; auto is manhattan for 4 neighbours, and for 8 it "
        "is octile, then a coarse grid's costs once the search grows long",
        words=("auto", "octile", "manhattan", "chebyshev", "euclidean", "zero"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.heuristic, self.connectivity, self.chosen_weight) == ("manhattan", 8, 1):
            raise ValueError(
                "the heuristic manhattan overestimates a diagonal step, so with connectivity 8 the "
                "path may not be optimal; set connectivity to 4, or allow that with a weight over 1"
            )

    @property
    def chosen_weight(self) -> float:
        """The weight, with "auto" resolved."""
        return 1.0 if self.weight == "auto" else self.weight

    @property
    def chosen_heuristic(self) -> str:
        """The heuristic's name, with "auto" resolved."""
        best = "octile" if self.connectivity == 8 else "manhattan"
        return best if self.heuristic == "auto" else self.heuristic


@dataclass(frozen=True)
class ARAStarSettings(SettingGroup):
    """The settings of anytime repairing A*."""

    initial_weight: float = setting(
        3.0,
        "ara: first heuristic weight; the first path costs at most this times the optimum",
        limits=(1, math.inf),
    )


@dataclass(frozen=True)
class KinematicSettings(SettingGroup):
    """The motion model and the motion costs, for any planner that plans the robot's heading."""

    turning_radius: float = setting(
        0.4,
        "Kinematic: radius of the tightest arc; 0 for straight lines and turns in place only",
        limits=(0, 1000),
        unit="m",
        ros_name="minimum_turning_radius",
    )
    allow_reverse: bool = setting(False, "Kinematic: let the robot drive backwards")
    allow_reverse_escape: bool = setting(
        True,
        "Kinematic: let a robot that turns in place back away from its start, as far as it must",
    )
    turn_in_place: bool = setting(True, "Kinematic: let the robot turn in place; false for a car")
    goal_heading_mode: str = setting(
        "DEFAULT",
        "Kinematic: end on the goal's heading (DEFAULT), on that or its opposite (BIDIRECTIONAL), "
        "or on any (ALL_DIRECTION)",
        words=HEADING_MODES,
    )
    reverse_penalty: float = setting(
        2.0, "Kinematic: factor on the cost of driving backwards", limits=(1, 1000)
    )
    non_straight_penalty: float = setting(
        1.2, "Kinematic: factor on the cost of driving an arc", limits=(1, 1000)
    )
    change_penalty: float = setting(
        0.2,
        "Kinematic: cost of changing between forwards and backwards, or left and right turns",
        limits=(0, 1000),
        unit="m",
    )
    rotation_penalty: float = setting(
        2.5,
        "Kinematic: turning 22.5 degrees in place costs as much as driving this times 5 cm",
        limits=(0, 1000),
    )
    memory_limit: float = setting(
        100.0, "Kinematic: memory that one search may use", limits=(0.1, 100_000), unit="MB"
    )


@dataclass(frozen=True)
class LatticeSettings(WeightSettings):
    """The settings of the state lattice."""

    lattice_filepath: str = setting(
        "",
        "lattice: Nav2's file of motion primitives, which also sets the turning radius and the "
        "motion model; without one, it makes its own",
    )
    allow_sideways: bool = setting(
        False, "lattice: with no file, let an omnidirectional robot move sideways"
    )
