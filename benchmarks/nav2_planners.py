"""Runs one of Nav2's own planners, or one of ours, over the same queries on the same costs."""

import math
import subprocess
import time
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np
from measuring import Queries

from astar_planner import Costmap, Planner, PlanningError

TIMER = Path(__file__).parents[1] / "build/nav2_planner/timer"


class Results(NamedTuple):
    """For each query: the best time of all the passes, and a length that is NaN for a failure."""

    milliseconds: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, passes: int) -> "Results":
        times, lengths = np.reshape(rows, (passes, -1, 2)).T
        return cls(times.min(axis=1), lengths[:, 0])


def run_nav2(
    plugin: str, settings: dict, costmap: Costmap, queries: Queries, passes: int
) -> Results:
    grid = costmap.grid
    parameters = {
        "plugins": "[inflation]",
        "inflation.plugin": "nav2_costmap_2d::InflationLayer",
        "robot_radius": costmap.robot.radius,
    } | {f"planner.{name}": value for name, value in settings.items()}
    options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    with NamedTemporaryFile() as costs:
        costmap.costs.tofile(costs.name)
        lines = [(plugin, costs.name, grid.width, grid.height, grid.resolution, *grid.origin[:2])]
        lines += [(*start, *goal) for start, goal in queries] * passes
        answers = subprocess.check_output(
            [TIMER, "--ros-args", *options, "--log-level", "fatal"],
            input="\n".join(" ".join(map(str, line)) for line in lines),
            text=True,
        )
    return Results.of(np.loadtxt(answers.splitlines()), passes)


def run_ours(planner: Planner, queries: Queries, passes: int, tolerance: float = 0.0) -> Results:
    """Like Nav2's, it has started up before the first query."""
    planner.plan(queries[-1][0], queries[-1][0])
    rows = []
    for query in [*queries] * passes:
        began = time.thread_time()
        try:
            length = planner.plan(*query, tolerance=tolerance).length
        except PlanningError:
            length = math.nan
        rows.append((1e3 * (time.thread_time() - began), length))
    return Results.of(np.array(rows), passes)
