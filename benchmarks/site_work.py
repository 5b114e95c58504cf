"""Tours, docking, durations, bends and lane trips. Name the tables to print, or none for all."""

import argparse
import itertools
import math
import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np
from measuring import Row, print_table
from workloads import public_map

import astar_planner as ap
from astar_planner.geometry import turn_between
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import Trip, TripMaker

sys.path.append(str(Path(__file__).parents[1] / "test"))
from drivable import sharpest_turn

SEED = 5
PEER_SECONDS = 20
ROBOTS = ("turtlebot4", "amr")


def random_stops(costmap: ap.Costmap, count: int) -> list[tuple[float, float]]:
    """On free floor, and all within reach of each other."""
    cells = np.random.default_rng(SEED).permutation(np.argwhere(costmap.costs == 0))[: 3 * count]
    stops = [costmap.grid.centre_of((column, row)) for row, column in cells.tolist()]
    joined = np.isfinite(ap.cost_matrix(costmap, stops[:9])).sum(axis=1).argmax()
    planner, reached = ap.AStar(costmap), []
    for stop in stops:
        try:
            planner.plan(stops[joined], stop)
        except ap.NoPathError:
            continue
        if len(reached := [*reached, stop]) == count:
            break
    return reached


def matrix(shared: Path) -> list[Row]:
    costmap = ap.Costmap(public_map(shared, "warehouse"), ap.Robot(0.22))
    stops, planner = random_stops(costmap, 30), ap.AStar(costmap)
    began = time.perf_counter()
    costs = ap.cost_matrix(costmap, stops)
    between = time.perf_counter()
    by_pairs = [planner.plan(*pair).cost for pair in itertools.product(stops, repeat=2)]
    ours, theirs = between - began, time.perf_counter() - between
    return [
        {
            "stops": "30",
            "cost_matrix, ms": f"{1e3 * ours:.0f}",
            "times faster than A* for each pair": f"{theirs / ours:.1f}",
            "largest difference, m": f"{np.abs(costs.ravel() - by_pairs).max():.0e}",
        }
    ]


def pyvrp_cost(costs: np.ndarray) -> float:
    import pyvrp
    from pyvrp.stop import MaxRuntime

    model = pyvrp.Model()
    places = [model.add_location(0, 0) for _ in costs]
    model.add_depot(places[0])
    for place in places[1:]:
        model.add_client(place)
    model.add_vehicle_type(1)
    for (i, j), cost in np.ndenumerate(costs):
        model.add_edge(places[i], places[j], round(1000 * cost))
    return model.solve(MaxRuntime(PEER_SECONDS), seed=SEED, display=False).cost() / 1000


def orders(shared: Path) -> list[Row]:
    costmap = ap.Costmap(public_map(shared, "warehouse"), ap.Robot(0.22))
    stops, random = random_stops(costmap, 200), np.random.default_rng(SEED)
    strips = [
        ap.OneWayZone([(x, -30), (x + 5, -30), (x + 5, 30), (x, 30)], math.pi / 2 * (-1) ** n, 5)
        for n, x in enumerate(range(-15, 15, 5))
    ]
    points = random.uniform(0, 100, 200) + 1j * random.uniform(0, 100, 200)
    rows = []
    for name, costs in {
        "warehouse": ap.cost_matrix(costmap, stops),
        "warehouse, one-way strips": ap.cost_matrix(
            costmap, stops, traffic=ap.TrafficRules(one_way_zones=strips)
        ),
        "random points": np.abs(points - points[:, None]),
        "random one-way costs": random.uniform(1, 100, (200, 200)) * (1 - np.eye(200)),
    }.items():
        began = time.perf_counter()
        order = ap.best_order(costs, closed=True)
        seconds, ours = time.perf_counter() - began, costs[order, np.roll(order, -1)].sum()
        excess = f"{100 * (ours / pyvrp_cost(costs) - 1):+.2f}%"
        rows.append({"200 stops": name, "s": f"{seconds:.1f}", "cost over PyVRP's": excess})
    return rows


def bay_trips(backwards: bool) -> Row:
    """In and out again, from random poses, of a bay that leaves the robot 10 cm a side."""
    data = np.zeros((160, 200), np.int8)
    data[136:] = 100
    data[136:156, 92:108] = 0
    preset, random = PRESETS["amr"], np.random.default_rng(SEED)
    dock = ap.Pose(5.0, 7.2, -math.pi / 2 if backwards else math.pi / 2)
    settings = DriveSettings(**preset.settings, approach_distance=1.5, approach_backwards=backwards)
    driver, misses, done = Driver.on(ap.GridMap(data), preset, settings), [], 0

    def note_stop(robot: SimulatedRobot, pilot: ap.Autopilot) -> None:
        if pilot.goals_reached == 1 and pilot.follower.activity.name == "ARRIVED":
            misses[-1] = math.dist(robot.pose[:2], dock[:2]), turn_between(robot.pose.yaw, dock.yaw)

    for number in range(100):
        start, goal = (ap.Pose(*random.uniform((2.2, 2.2, -3), (7.8, 4.6, 3))) for _ in range(2))
        misses.append((math.inf, math.inf))
        outcome = driver.drive(Trip(start, goal, [], via=[dock, dock], seed=number), note_stop)
        done += not outcome.problem and misses[-1][0] <= 0.02 and misses[-1][1] <= 0.02
        if outcome.problem:
            print(f"Docking {number + 1} {outcome.problem}", flush=True)
    metres, radians = np.max(misses, axis=0)
    return {
        "amr": "backwards" if backwards else "forwards",
        "docked and left": f"{done} / 100",
        "worst error": f"{1000 * metres:.0f} mm, {radians:.3f} rad",
    }


def docking(_: Path) -> list[Row]:
    with multiprocessing.Pool() as pool:
        return pool.map(bay_trips, (False, True))


def duration_errors(shared: Path, name: str, robot: str) -> Row:
    grid, preset = public_map(shared, name), PRESETS[robot]
    mask = shared / "data/ros_maps_odd/nav2_depot_speed_scale/depot_speed.yaml"
    settings = DriveSettings(**preset.settings, speed_mask=str(mask) if name == "depot" else "")
    driver, errors = Driver.on(grid, preset, settings), []
    maker = TripMaker(grid, driver.planner.costmap.robot.circumscribed_radius)
    for number in range(30):
        trip = maker.make(SEED, number)._replace(discs=[])
        driver.planner.costmap.clear_marks()
        expected = driver.planner.plan(trip.start, trip.goal).duration
        errors.append(100 * (expected / driver.drive(trip).seconds - 1))
    return {
        "map, robot": f"{name}, {robot}",
        "within 10%": f"{np.sum(np.abs(errors) <= 10)} / {len(errors)}",
        "error, least / median / most": "{:+.0f}% / {:+.0f}% / {:+.0f}%".format(
            *np.percentile(errors, (0, 50, 100))
        ),
    }


def durations(shared: Path) -> list[Row]:
    tasks = itertools.product([shared], ("depot", "aws_hospital", "warehouse"), ROBOTS)
    with multiprocessing.Pool() as pool:
        return pool.starmap(duration_errors, tasks, chunksize=1)


def bends(shared: Path) -> list[Row]:
    rows = []
    for name in ("aws_hospital", "willow_garage", "warehouse", "depot"):
        costmap = ap.Costmap(public_map(shared, name), ap.Robot(0.22))
        planner, pairs = ap.AStar(costmap), itertools.pairwise(random_stops(costmap, 101))
        turns = [sharpest_turn(planner.plan(*pair).poses) for pair in pairs]
        figures = "{:.0f} / {:.0f} / {:.0f}".format(*np.percentile(turns, (50, 90, 100)))
        rows.append({"map": name, "degrees in 10 cm, median / 90% / worst": figures})
    return rows


def lane_trips(shared: Path, name: str, robot: str) -> Row:
    grid, preset = public_map(shared, name), PRESETS[robot]
    graph = shared / f"data/graphs/nav2_route/{name}_graph.geojson"
    driver = Driver.on(grid, preset, DriveSettings(**preset.settings, route_graph=str(graph)))
    radius, outcomes = driver.planner.costmap.robot.circumscribed_radius, []
    maker = TripMaker(grid, radius, like=driver.planner)
    for number in range(100):
        outcomes.append(outcome := driver.drive(maker.make(SEED, number)))
        if outcome.problem:
            print(f"{name}, {robot}: trip {number + 1} {outcome.problem}", flush=True)
    return {
        "graph, robot": f"{name}, {robot}",
        "arrived": f"{sum(not outcome.problem for outcome in outcomes)} / {len(outcomes)}",
        "collisions": f"{sum(outcome.has_collided for outcome in outcomes)}",
    }


def lanes(shared: Path) -> list[Row]:
    tasks = itertools.product([shared], ("warehouse", "depot"), ROBOTS)
    with multiprocessing.Pool() as pool:
        return pool.starmap(lane_trips, tasks, chunksize=1)


def main() -> None:
    tables = {each.__name__: each for each in (matrix, orders, docking, durations, bends, lanes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("tables", nargs="*", help=", ".join(tables))
    options = parser.parse_args()
    for name in options.tables or tables:
        print_table(name.capitalize(), tables[name](options.shared))


if __name__ == "__main__":
    main()
