"""OMPL's sampling planners, with our collision check, beside A* and Hybrid A*.

python ompl_on_a_map.py           two queries, and 0.25 s for each
python ompl_on_a_map.py --full    30 queries, and 1 s for each

It needs `pip install 'ompl>=2'`.
"""

import math
import sys
import time
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from ompl import base, geometric, util

from astar_planner import AStar, Costmap, HybridAStar, Planner, PlanningError, Pose, Robot, load_map
from astar_planner.cli.demo import DEMO_MAP

Query = tuple[Pose, Pose]

DISC = Robot(radius=0.27)
CAR = Robot(footprint=[(0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25)])
TURNING_RADIUS = 0.6
SAMPLERS = {"RRT-Connect": geometric.RRTConnect, "RRT*": geometric.RRTstar, "PRM": geometric.PRM}


def pose_of(state: base.State) -> tuple[float, float, float]:
    if isinstance(state, base.SE2StateType):
        return state.getX(), state.getY(), state.getYaw()
    return state[0], state[1], 0.0


def poses_along(space: base.StateSpace, a: base.State, b: base.State) -> list[tuple]:
    """A disc's line needs only its ends. A car's curve gets a pose every 5 cm, as ours do."""
    poses = [pose_of(a)]
    if isinstance(space, base.ReedsSheppStateSpace):
        steps, between = math.ceil(space.distance(a, b) / 0.05), space.allocState()
        for step in range(1, steps):
            space.interpolate(a, b, step / steps, between)
            poses.append(pose_of(between))
    return [*poses, pose_of(b)]


def plan_by_sampling(
    sampler: type, costmap: Costmap, start: Pose, goal: Pose, seconds: float
) -> np.ndarray:
    is_car = costmap.robot == CAR
    space = base.ReedsSheppStateSpace(TURNING_RADIUS) if is_car else base.RealVectorStateSpace(2)
    bounds, grid = base.RealVectorBounds(2), costmap.grid
    bounds.low, bounds.high = grid.to_world(0, 0), grid.to_world(grid.width, grid.height)
    space.setBounds(bounds)
    space.setup()  # without it, copyFromReals crashes

    def is_clear(state: base.State) -> bool:
        return costmap.is_path_valid([pose_of(state)])

    class SweptCheck(base.MotionValidator):
        """OMPL's own validator tests only some states of a motion, and so can cut a corner."""

        def checkMotion(self, a: base.State, b: base.State) -> bool:  # noqa: N802
            return is_clear(b) and costmap.is_path_valid(poses_along(space, a, b))

    setup = geometric.SimpleSetup(space)
    info = setup.getSpaceInformation()
    info.setMotionValidator(SweptCheck(info))
    setup.setStateValidityChecker(is_clear)
    ends = space.allocState(), space.allocState()
    for state, pose in zip(ends, (start, goal), strict=True):
        space.copyFromReals(state, pose[: space.getDimension()])
    setup.setStartAndGoalStates(*ends)
    setup.setPlanner(sampler(info))
    deadline = time.process_time() + seconds
    while (left := deadline - time.process_time()) > 0:  # OMPL's limit is by the wall clock
        setup.solve(left)
        if setup.haveExactSolutionPath() and sampler is not geometric.RRTstar:
            break  # only RRT* goes on to improve its path
    if not setup.haveExactSolutionPath():
        raise PlanningError("no path in time")
    setup.simplifySolution()
    motions = pairwise(setup.getSolutionPath().getStates())
    return np.concatenate([poses_along(space, a, b) for a, b in motions])


def free_poses(costmap: Costmap) -> Iterator[Pose]:
    rng, grid = np.random.default_rng(0), costmap.grid
    while True:
        x, y = grid.to_world(rng.uniform(0, grid.width), rng.uniform(0, grid.height))
        if costmap.is_path_valid([pose := Pose(x, y, rng.uniform(-math.pi, math.pi))]):
            yield pose


def compare(planner: Planner, costmap: Costmap, queries: list[Query], seconds: float) -> None:
    """Prints each planner's median CPU time, and the mean ratio of its lengths to ours."""
    ours, lengths = type(planner).__name__, {}
    for name in (ours, *SAMPLERS):
        times, lengths[name], invalid = [], {}, 0
        for query in queries:
            began = time.process_time()
            try:
                if name == ours:
                    poses = planner.plan(*query, timeout=seconds).poses
                else:
                    poses = plan_by_sampling(SAMPLERS[name], costmap, *query, seconds)
            except PlanningError:
                continue
            finally:
                times.append(time.process_time() - began)
            if costmap.is_path_valid(poses):
                lengths[name][query] = np.hypot(*np.diff(poses[:, :2], axis=0).T).sum()
            else:
                invalid += 1
        ratios = [lengths[name][q] / lengths[ours][q] for q in lengths[name] if q in lengths[ours]]
        print(
            f"{name:12}{len(lengths[name]):3} of {len(queries)} solved, {invalid} invalid,"
            f"{1e3 * np.median(times):7.1f} ms, {np.mean(ratios or math.nan):.3f} x our length"
        )


def main(count: int, seconds: float) -> None:
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    disc, car = (Costmap(load_map(DEMO_MAP), robot, allow_unknown=False) for robot in (DISC, CAR))
    poses = (pose for pose in free_poses(car) if disc.is_path_valid([pose]))
    queries = [(next(poses), next(poses)) for _ in range(count)]
    # OMPL minimises length alone, so ours do without their costs and penalties.
    print("A disc")
    compare(AStar(disc, cost_weight=0), disc, queries, seconds)
    print("A car that reverses")
    motion = {"turning_radius": TURNING_RADIUS, "turn_in_place": False, "allow_reverse": True}
    penalties = {"non_straight_penalty": 1, "reverse_penalty": 1, "change_penalty": 0}
    compare(HybridAStar(car, cost_weight=0, **motion, **penalties), car, queries, seconds)


if __name__ == "__main__":
    main(*((30, 1.0) if sys.argv[1:] == ["--full"] else (2, 0.25)))
