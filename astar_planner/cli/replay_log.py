"""`astar-planner replay LOG`: a laser log, with a repair and a fresh search at each scan."""

import argparse
import math
from collections import Counter

import numpy as np

from astar_planner.assembly import build_costmap
from astar_planner.cli.arguments import Parser, settings_from
from astar_planner.cli.files import writing
from astar_planner.errors import PlanningError, PlanningTimeoutError
from astar_planner.geometry import as_pose, describe
from astar_planner.planners.planner import Plan
from astar_planner.settings import Rule, Settings
from astar_planner.sim.carmen import NO_RETURN, read_scans
from astar_planner.sim.replay import (
    MAX_FRAMES,
    ReplanComparison,
    ReplanResult,
    empty_map,
    furthest_pose,
)

OPTIONS = ("range_max",)
_RANGE_MAX = Rule("How far a log's laser is trusted", float, limits=(0.01, NO_RETURN), unit="m")
_DEFAULT_RANGE_MAX = 3.5


def add_options(parser: Parser) -> None:
    """Adds those that are for a log alone."""
    shown = f"{_RANGE_MAX.help} (default: {_DEFAULT_RANGE_MAX} m)"
    parser.add_argument("--range-max", metavar="M", help=shown)


def run(arguments: argparse.Namespace, resolution: float) -> str | None:
    """Prints the table."""
    from tqdm import tqdm  # imported late, so that the other commands start faster

    from astar_planner.viz.animation import Animation

    settings = settings_from(arguments, Settings)
    range_max = _RANGE_MAX.parse("--range-max", arguments.range_max or _DEFAULT_RANGE_MAX)
    scans = read_scans(arguments.log)
    poses = [scan.pose for scan in scans]
    goal = as_pose(arguments.goal, "--goal") if arguments.goal else furthest_pose(poses)
    costmap = build_costmap(empty_map([*poses, goal], range_max, resolution), settings)
    comparison = ReplanComparison(costmap, goal, settings)
    animation = Animation(comparison.repairing, goal)

    steps = []
    scans_a_frame = math.ceil(len(scans) / MAX_FRAMES)
    for number, scan in enumerate(tqdm(scans, unit="scan", leave=False, disable=None), start=1):
        costmap.add_scan(scan.pose, scan.angles, scan.ranges, range_max)
        step = comparison.step(scan.pose)
        if arguments.gif and (len(scans) - number) % scans_a_frame == 0:
            route = step.repaired.poses if isinstance(step.repaired, Plan) else None
            animation.add_frame(
                scan.pose, route, f"scan {number} of {len(scans)}: {_caption(step)}"
            )
        steps.append(step.without_paths())

    if arguments.gif:
        with writing(arguments.gif):
            animation.save(arguments.gif)
    errors = [step.error for step in steps if step.error]
    if len(errors) == len(steps):
        raise errors[-1]
    grid = costmap.grid
    print(f"{len(scans):,} scans on {grid.width} x {grid.height} cells, toward {describe(goal)}.\n")
    print(_table([plans for step in steps if (plans := step.plans)]))
    print(
        _agreement_summary(steps, errors)
        + (f"\nAnimation: {arguments.gif}" if arguments.gif else "")
    )
    return None


def _caption(step: ReplanResult) -> str:
    if not step.plans:
        return "no route"
    repair, fresh = (1e3 * plan.search_seconds for plan in step.plans)
    return f"D* Lite {repair:.2f} ms, fresh A* {fresh:.2f} ms"


def _table(pairs: list[tuple[Plan, Plan]]) -> str:
    times = np.array([[1e3 * plan.search_seconds for plan in pair] for pair in pairs])
    rows = {"First search, ms": times[0]}
    if len(times) > 1:
        rows["Median replan, ms"] = np.median(times[1:], axis=0)
        rows["Slowest replan, ms"] = times[1:].max(axis=0)
    rows["All searches, ms"] = times.sum(axis=0)
    rows["Cells expanded"] = np.sum([[plan.expanded for plan in pair] for pair in pairs], axis=0)
    lines = [f"{'':20}{'D* Lite repair':>16}{'fresh A*':>14}{'A* / D* Lite':>15}"]
    for name, (repair, fresh) in rows.items():
        digits = 2 if name.endswith("ms") else 0
        ratio = f"{fresh / repair:.1f}" if repair else "-"
        lines.append(f"{name:20}{repair:>16,.{digits}f}{fresh:>14,.{digits}f}{ratio:>15}")
    return "\n".join(lines) + "\n"


def _agreement_summary(steps: list[ReplanResult], errors: list[PlanningError]) -> str:
    decided = [step for step in steps if not isinstance(step.error, PlanningTimeoutError)]
    agreed = sum(step.agrees for step in decided)
    lines = [
        f"The two agreed on the cost, or on its absence, at {agreed:,} of {len(decided):,} scans."
    ]
    if errors:
        counts = Counter(type(error).__name__ for error in errors).most_common()
        causes = ", ".join(f"{count:,} {name}" for name, count in counts)
        lines.append(f"Scans without a route are not in the table: {causes}.")
    return "\n".join(lines)
