"""A seven-joint planar arm: a probabilistic roadmap searched by `astar`, beside OMPL's RRT-Connect.

python arm_beside_ompl.py           three queries, on a roadmap of 300 configurations
python arm_beside_ompl.py --full    50 queries, on a roadmap of 3,000

It needs `pip install 'ompl>=2'`.
"""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise

import numpy as np
from ompl import base, geometric, util

from astar_planner import PlanningError
from astar_planner.graphs import astar

Angles = tuple[float, ...]  # each link's angle to the one before it
Roadmap = dict[Angles, list[Angles]]

JOINTS, LINK, LIMIT = 7, 0.2, 2.0  # links may cross, as if each had a plane of its own
CENTRES, RADIUS = np.array([0.6 + 0.45j, 0.6 - 0.45j, -0.1 + 0.8j, -0.1 - 0.8j, -0.8]), 0.2
MARGIN = 0.02


def is_clear(configurations: np.ndarray) -> bool:
    """Whether each link keeps MARGIN from each disc. Points are complex numbers."""
    directions = np.exp(1j * np.cumsum(configurations, axis=-1))[..., None]
    centres = (CENTRES - LINK * directions.cumsum(axis=-2)) / directions  # seen from a link's tip
    return bool(abs(centres - centres.real.clip(-LINK, 0)).min() > RADIUS + MARGIN)


def is_motion_clear(a: Angles, b: Angles) -> bool:
    """No point moves over 2 x MARGIN between two tests, so none can touch a disc unseen."""
    turns = np.subtract(b, a)
    steps = math.ceil(LINK * abs(turns.cumsum()).sum() / (2 * MARGIN))
    return is_clear(a + np.linspace(0, 1, steps + 1)[:, None] * turns)


def free_configurations(seed: int) -> Iterator[Angles]:
    rng = np.random.default_rng(seed)
    while True:
        if is_clear(angles := rng.uniform(-LIMIT, LIMIT, JOINTS)):
            yield tuple(angles.tolist())


def visible_from(angles: Angles, nodes: np.ndarray, k: int = 15) -> list[Angles]:
    """Those of the k nearest nodes that a straight motion reaches."""
    nearest = nodes[np.linalg.norm(nodes - angles, axis=1).argsort()[:k]]
    return [node for node in map(tuple, nearest.tolist()) if is_motion_clear(angles, node)]


def build_roadmap(size: int) -> Roadmap:
    roadmap = {angles: [] for angles in islice(free_configurations(seed=0), size)}
    nodes = np.array(list(roadmap))
    for index, angles in enumerate(roadmap):
        for other in visible_from(angles, nodes[:index]):
            roadmap[angles].append(other)
            roadmap[other].append(angles)
    return roadmap


def plan_on_roadmap(roadmap: Roadmap, start: Angles, goal: Angles) -> list[Angles]:
    nodes = np.array([*roadmap, goal])
    entries, exits = visible_from(start, nodes), visible_from(goal, nodes[:-1])

    def neighbours(angles: Angles) -> list[tuple[Angles, float]]:
        others = entries if angles == start else roadmap[angles] + [goal] * (angles in exits)
        return [(other, math.dist(angles, other)) for other in others]

    return astar(start, goal, neighbours, partial(math.dist, goal)).states


def plan_by_rrt_connect(start: Angles, goal: Angles, seconds: float = 2.0) -> list[Angles]:
    class MotionCheck(base.MotionValidator):
        def checkMotion(self, a: base.State, b: base.State) -> bool:  # noqa: N802
            return is_motion_clear(a[0:JOINTS], b[0:JOINTS])

    space = base.RealVectorStateSpace(JOINTS)
    space.setBounds(-LIMIT, LIMIT)
    setup = geometric.SimpleSetup(space)
    info = setup.getSpaceInformation()
    info.setMotionValidator(MotionCheck(info))
    setup.setStateValidityChecker(lambda state: is_clear(state[0:JOINTS]))
    first, last = space.allocState(), space.allocState()
    first[0:JOINTS], last[0:JOINTS] = start, goal
    setup.setStartAndGoalStates(first, last)
    setup.setPlanner(geometric.RRTConnect(info))
    setup.solve(seconds)
    if not setup.haveExactSolutionPath():
        raise PlanningError("no path in time")
    return [tuple(state[0:JOINTS]) for state in setup.getSolutionPath().getStates()]


def main(count: int, size: int) -> None:
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    pairs = zip(free_configurations(seed=1), free_configurations(seed=2), strict=True)
    queries = list(islice((pair for pair in pairs if not is_motion_clear(*pair)), count))
    began = time.process_time()
    roadmap = build_roadmap(size)
    print(f"a roadmap of {size:,} configurations took {time.process_time() - began:.1f} s")
    planners = {"roadmap": partial(plan_on_roadmap, roadmap), "RRT-Connect": plan_by_rrt_connect}
    times, lengths = {name: [] for name in planners}, {name: {} for name in planners}
    for name, plan in planners.items():
        for query in queries:
            began = time.process_time()
            with suppress(PlanningError):
                lengths[name][query] = sum(math.dist(a, b) for a, b in pairwise(plan(*query)))
            times[name].append(time.process_time() - began)
    solved_by_both = lengths["roadmap"].keys() & lengths["RRT-Connect"].keys()
    for name in planners:
        length = np.mean([lengths[name][query] for query in solved_by_both] or math.nan)
        print(
            f"{name:12}{len(lengths[name]):3} of {count} solved,"
            f"{1e3 * np.median(times[name]):7.1f} ms,{length:5.1f} rad"
        )


if __name__ == "__main__":
    main(*((50, 3000) if sys.argv[1:] == ["--full"] else (3, 300)))
