"""No returned path overlaps anything, and `is_path_valid` agrees with Shapely."""

import numpy as np

from astar_planner import PlanningError, Pose, make_planner
from astar_planner.planners.registry import PLANNERS
from campaign.escapes import SWING, SWING_IN_ZONES, escape_fault
from campaign.geometry import Disc, to_cells, to_world
from campaign.report import Report, describe_trip
from campaign.scenes import SHAPES, Scene, random_scene, random_trips

_MOTION_MODELS = {
    "": {},
    ", Dubins": {"turn_in_place": False},
    ", Reeds-Shepp": {"turn_in_place": False, "allow_reverse": True},
}
VARIANTS = [
    (name, model)
    for name, entry in PLANNERS.items()
    for model in (_MOTION_MODELS if entry.planner_class.uses_heading else [""])
]
_MEMORY_LIMIT = 0.2  # MB. Unlike a timeout, it stops a hopeless search at the same place each run
_MOST_REFUSALS = 6  # and one for every four paths, before a scene is given up: they are slow
# `is_path_valid` must accept a path that is clear by this many cells. A turn is checked in steps.
_DISC_MARGIN, _POLYGON_MARGIN = 1e-5, 0.03


def shape_of(seed):
    """Consecutive seeds go through every pair of a planner and a shape."""
    return SHAPES[seed // len(VARIANTS) % len(SHAPES)]


def trial(seed):
    """Plans many trips on one scene."""
    rng, report = np.random.default_rng(seed), Report()
    (name, model), shape = VARIANTS[seed % len(VARIANTS)], shape_of(seed)
    scene = random_scene(rng, shape)
    grid, rows = scene.costmap.grid, {"planner": name + model, "shape": shape}
    planner = _planner(rng, name, model, scene.costmap)
    count = 100 if planner.uses_heading else 200
    trips = random_trips(rng, scene, count, needs_room_to_turn=not planner.uses_heading)
    starts, goals = (to_world(grid, ends).tolist() for ends in trips)
    tolerances = rng.uniform(0.5, 6, count) * grid.resolution * (rng.random(count) < 0.3)
    for index in range(len(starts)):
        start, goal, tolerance = Pose(*starts[index]), Pose(*goals[index]), tolerances[index]
        try:
            plan = planner.plan(start, goal, float(tolerance))
        except PlanningError:
            report.count(rows, "refusals")
            if index - report.done >= _MOST_REFUSALS + report.done // 4:
                break
            continue
        report.done += 1
        report.count(rows, "paths")
        if plan.escaped_start:
            report.count(rows, "escapes")
        fault = plan_fault(scene, plan, start)
        if not fault and index % 16 == 0:
            report.count(rows, "perturbed copies")
            fault = _validity_fault(scene, _perturbed(rng, to_cells(grid, plan.poses)))
        if fault:
            query = f"query {index}, {describe_trip(start, goal)}, tolerance {tolerance}"
            report.fail(
                rows, f"overlaps --seeds {seed}", f"{fault}: {name}{model}, {shape}, {query}"
            )
    return report


def _planner(rng, name, model, costmap):
    options = dict(_MOTION_MODELS[model])
    if "memory_limit" in PLANNERS[name].settings:
        options["memory_limit"] = _MEMORY_LIMIT
    resolution = costmap.grid.resolution
    if model and resolution < 0.1 and rng.random() < 0.75:  # the default circle hardly fits the map
        options["turning_radius"] = rng.uniform(1.5, 5) * resolution
    return make_planner(name, costmap, **options)


def plan_fault(scene, plan, start):
    """What is wrong with a returned plan, in words, or None."""
    if np.abs(plan.poses[0, :2] - start[:2]).max() > 1e-9:
        return "does not begin at the start"
    fault = _path_fault(scene, to_cells(scene.costmap.grid, plan.poses), plan.escaped_start)
    if not fault and not scene.costmap.is_path_valid(plan.poses):
        return "is_path_valid refuses a returned path"
    return fault


def _path_fault(scene, path, may_escape):
    if not scene.body.overlaps_along(path, scene.cells):
        return None
    if not scene.body.overlaps_at(path[:1], scene.cells)[0]:
        return "overlaps"
    if not may_escape:
        return "starts on an obstacle without escaped_start"
    fault = escape_fault(
        scene.body, path, scene.cells, SWING_IN_ZONES if scene.has_zones else SWING
    )
    for part in scene.parts:
        fault = fault or _path_fault(Scene(scene.costmap, scene.body, part), path, may_escape)
    return fault


def _perturbed(rng, path):
    """The path shifted or shaken, and sometimes with long steps."""
    if rng.random() < 0.3:
        path = path[:: rng.integers(2, 8)]
    noise = rng.normal(size=path.shape if rng.random() < 0.5 else 3)
    return path + noise * (1, 1, 0.3) * 10 ** rng.uniform(-1.5, 0.3)


def _validity_fault(scene, path):
    costmap, body, cells = scene[:3]
    if costmap.is_path_valid(to_world(costmap.grid, path)):
        fault = _path_fault(scene, path, may_escape=True)
        return fault and f"is_path_valid accepts a perturbed copy that {fault}"
    margin = _DISC_MARGIN if isinstance(body, Disc) else _POLYGON_MARGIN
    # The robot's origin must keep off obstacles too, even if it lies outside the footprint.
    if body.overlaps_along(path, cells, margin) or Disc(0).overlaps_along(path, cells, margin):
        return None
    return "is_path_valid refuses a perturbed copy that is clear"
