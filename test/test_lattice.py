"""The state lattice: its files, its optimality, and robots that move sideways."""

import heapq
import json
import math

import numpy as np
import pytest
from drivable import assert_drivable, travels_and_turns
from hypothesis import given
from scenes import (
    box_robot,
    floor,
    random_footprint,
    random_grid,
    random_pose,
    repeatable,
    seeds,
    small_lattice_file,
)
from shared_data import DATA, needs_data

import astar_planner as ap
from astar_planner import Costmap, GridMap, LatticePlanner, Pose, Robot
from astar_planner.navigation.request import PlanningRequest, PlanningSetup, costmap_for
from astar_planner.navigation.request_file import load_request, write_request
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.lattice._search import LatticeSearch
from astar_planner.planners.kinematic.lattice.lattice_file import lattice_from_json, load_lattice
from astar_planner.planners.kinematic.lattice.primitives import make_lattice
from astar_planner.planners.kinematic.lattice.swept_cells import _cells_of, control_set_for
from astar_planner.planners.kinematic.motion_model import cell_of, to_cells
from astar_planner.planners.kinematic.problem import KinematicProblem
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

MODELS = ("ackermann", "diff", "omni")
CART = box_robot(1.0, 0.6, padding=0.02)


def sample(model):
    return DATA / f"kinematic/nav2_lattice/{model}_5cm_0.5m.json"


def trace(lattice, primitive, cells_apart=0.02):
    """Closely spaced poses, in cells, by plain integration."""
    poses = [np.array([[0, 0, lattice.headings[primitive.start]]])]
    for length, turn, slip in primitive.moves:
        count = math.ceil(max(abs(length) / cells_apart, 200 * abs(turn), 1))
        x, y, yaw = poses[-1][-1]
        yaws = yaw + turn * np.arange(1, count + 1) / count
        steps = length / count * np.exp(1j * (yaws - turn / count / 2 + slip))
        poses.append(np.column_stack([x + steps.real.cumsum(), y + steps.imag.cumsum(), yaws]))
    return np.vstack(poses)


@needs_data
@pytest.mark.parametrize("model", MODELS)
def test_the_primitives_pass_through_the_poses_of_nav2s_files(model):
    document, lattice = json.loads(sample(model).read_text()), load_lattice(sample(model))
    for listed, primitive in zip(document["primitives"], lattice.primitives, strict=True):
        assert (primitive.start, primitive.end) == (
            listed["start_angle_index"],
            listed["end_angle_index"],
        )
        assert len(primitive.moves) <= 2
        poses = trace(lattice, primitive)
        for x, y, yaw in listed["poses"]:
            gaps = np.hypot(poses[:, 0] - x / 0.05, poses[:, 1] - y / 0.05)
            assert (gaps + np.abs(np.sin((poses[:, 2] - yaw) / 2))).min() < 0.02


def test_the_earliest_layout_with_angles_and_first_poses_gives_the_same_primitives():
    old = small_lattice_file()
    for each in old["primitives"]:
        each["start_angle"] = math.remainder(each.pop("start_angle_index") * math.pi / 2, math.tau)
        each["poses"] = [[0, 0, each["start_angle"]]] + [
            [x + 1e-5, y, math.remainder(yaw, math.tau)] for x, y, yaw in each["poses"]
        ]
    for a, b in zip(
        *(lattice_from_json(each).primitives for each in (old, small_lattice_file())), strict=True
    ):
        assert (a.start, a.end, a.moves) == (b.start, b.end, pytest.approx(b.moves))


def test_a_primitive_that_is_no_single_arc_is_followed_piece_by_piece():
    document, xs = small_lattice_file(), np.linspace(0, 1, 21)[1:]
    wave = xs, 0.1 * (1 - np.cos(math.pi * xs)), np.arctan(0.1 * math.pi * np.sin(math.pi * xs))
    document["primitives"] = [{"start_angle_index": 0, "poses": np.transpose(wave).tolist()}]
    lattice = lattice_from_json(document)
    x, y, _ = trace(lattice, lattice.primitives[0]).T * 0.05
    assert np.abs(y - 0.1 * (1 - np.cos(math.pi * x))).max() < 0.003
    assert (x[-1], y[-1]) == pytest.approx((1, 0.2), abs=1e-5)


@pytest.mark.parametrize(
    ("poses", "words"),
    [
        ([[0.12, 0, 0]], "primitive 0 does not end on a cell's centre"),
        ([[0.1, 0, 0.5]], "at one of the heading_angles"),
        ([[0, 0.05, 0], [0, 0.1, 0]], "moves sideways, but the motion_model is not omni"),
        ([[25, 0, 0]], "over the limit of 400 cells"),
        ([[math.nan, 0, 0]], "must be finite numbers"),
        ([[0.1, 0]], "it needs lattice_metadata"),
        ([[0, 0, 0]] * 100_001, "from 1 to 100,000 poses"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_primitive_is_refused_by_name(poses, words):
    document = small_lattice_file()
    document["primitives"][0]["poses"] = poses
    with pytest.raises(ap.MapError, match=words):
        lattice_from_json(document)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("radius", "cell"), [(0.05, 0.1), (0.4, 0.05), (0.5, 0.03), (5, 0.1)])
def test_its_own_primitives_join_states_and_keep_the_turning_radius(model, radius, cell):
    lattice = make_lattice(model, radius, cell)
    for primitive in lattice.usable(allow_reverse=True):
        x, y, yaw = trace(lattice, primitive)[-1]
        assert (x, y) == pytest.approx((round(x), round(y)), abs=1e-3)
        assert math.remainder(yaw - lattice.headings[primitive.end], math.tau) == pytest.approx(
            0, abs=1e-9
        )
        for length, turn, slip in primitive.moves:
            assert abs(length) * cell >= abs(turn) * radius - 1e-9 or (
                model != "ackermann" and not length
            )
            assert model == "omni" or not slip


@pytest.mark.parametrize("cell", [0.03, 0.1])
def test_a_file_for_another_resolution_keeps_its_turning_radius(cell):
    costmap = Costmap(GridMap(floor(9, 9, cell), cell), Robot(0.2))
    costmap.update(round(4 / cell), 0, np.full((round(6 / cell), 2), 100))
    planner = LatticePlanner(
        costmap, lattice_from_json(small_lattice_file("ackermann")), smooth=False
    )
    assert_drivable(planner.plan(Pose(2, 1), Pose(7, 1)), cell, 0.5, turn_in_place=False)


def plain_dijkstra(costmap, lattice, model, start, goal):
    """The least cost in metres over the same states, with none of the search's code."""
    field, edges = costmap.field, {}
    for each in lattice.usable(model.allow_reverse):
        yaw, cell = lattice.headings[each.start], costmap.grid.resolution
        cells = _cells_of(each, yaw, field.robot, field.disc_radius, cell)
        edges.setdefault(each.start, []).append((each, *cells))
    centres, terrain = (
        np.pad(each, 40, constant_values=254) for each in (costmap.centre_terrain, field.terrain)
    )

    def under(values, x, y, cells):
        return values[cells[:, 1] + y + 41, cells[:, 0] + x + 41]

    def motion_cost(before, move):
        length, turn, slip = move
        if not length:
            return abs(turn) * model.rotation_cost / cell
        has_changed = before[0] * length < 0 or (before[0] * length > 0 and before[1] * turn < 0)
        factor = (model.non_straight_penalty if turn or slip else 1) * (
            model.reverse_penalty if length < 0 else 1
        )
        return abs(length) * factor + has_changed * model.change_penalty / cell

    cell_costs, settled, queue = {}, set(), [(0.0, start, (0, 0))]
    while queue:
        cost, state, arrival = heapq.heappop(queue)
        if state == goal:
            return cost * cell
        if (state, arrival) in settled:
            continue
        settled.add((state, arrival))
        x, y, heading = state
        for each, line, crossed, swept in edges[heading]:
            if (key := (x, y, each)) not in cell_costs:
                is_open = under(centres, x, y, crossed).max() <= 252 and 254 not in under(
                    terrain, x, y, swept
                )
                steps, costs = np.hypot(*np.diff(line, axis=0).T), under(centres, x, y, line) / 252
                mean = steps @ (costs[1:] + costs[:-1]) / 2 / max(steps.sum(), 1e-9)
                cell_costs[key] = 2 * mean * np.abs(each.moves[:, 0]).sum() if is_open else None
            if cell_costs[key] is not None:
                moves = each.moves.tolist()
                total = cost + cell_costs[key] + sum(map(motion_cost, [arrival, *moves], moves))
                last = tuple(np.sign(moves[-1][:2]).tolist()) if moves[-1][0] else (0, 0)
                dx, dy = line[-1].tolist()
                heapq.heappush(queue, (total, (x + dx, y + dy, each.end), last))
    return math.inf


def search_of_primitives_alone(planner, lattice, start, goal):
    costmap, ends = planner.costmap, [to_cells(planner.costmap.grid, end) for end in (start, goal)]
    target, termination = {"pose": ends[1], "headings": 0}, TerminationCondition(None, None)
    problem = KinematicProblem(costmap, planner._options, ends[0], target, ends[1:], termination)
    heuristic = planner._to_goal.toward(*map(cell_of, ends[::-1]))
    controls = control_set_for(lattice, problem)
    search = LatticeSearch(problem.checker(), controls, heuristic, ends[0], target, 1, 0, 10**8)
    search.advance(10**8)
    return search.cost * costmap.grid.resolution


@pytest.mark.parametrize("seed", range(10))
def test_it_is_optimal_with_a_weight_of_1_and_otherwise_within_its_bound(seed):
    rng, kind = np.random.default_rng(seed), MODELS[seed % 3]
    data = np.zeros((24, 30), np.int8)
    data[rng.integers(8, 16, 2), rng.integers(12, 18, 2)] = 100
    costmap = Costmap(
        GridMap(data, 0.1), box_robot(0.3, 0.2, 0) if seed % 4 == 0 else Robot(0.1), 0.5
    )
    lattice = make_lattice(kind, 0.2, 0.1)
    states = [
        (int(rng.integers(5, 9)) + x, int(rng.integers(7, 17)), int(rng.integers(16)))
        for x in (0, 16)
    ]
    start, goal = (Pose(*costmap.grid.centre_of((x, y)), lattice.headings[h]) for x, y, h in states)
    planners = {
        weight: LatticePlanner(costmap, lattice, allow_reverse=seed % 2 == 1, weight=weight)
        for weight in (1, 1.2, "auto", 3, math.inf)
    }
    least = plain_dijkstra(costmap, lattice, planners[1]._options.model, *states)
    assert least < math.inf
    assert search_of_primitives_alone(planners[1], lattice, start, goal) == pytest.approx(least)
    plans = {weight: planner.plan(start, goal) for weight, planner in planners.items()}
    assert plans[1].bound == 1
    assert plans[1].cost <= least + 1e-6  # the curves at its ends can only help
    for weight, plan in plans.items():
        assert plan.cost <= plan.bound * plans[1].cost + 1e-6
        assert weight == "auto" or plan.bound <= weight


@repeatable(25)
@given(seeds)
def test_no_obstacle_outside_a_primitives_cells_touches_the_body(seed):
    rng = np.random.default_rng(seed)
    robot = Robot(footprint=random_footprint(rng, 0.3), padding=0.01) if seed % 3 else Robot(0.17)
    lattice = make_lattice("omni", 0.4, 0.05)
    primitive = rng.choice(lattice.usable(allow_reverse=True))
    yaw, data = lattice.headings[primitive.start], np.full((101, 101), 100, np.int8)
    disc_radius = Costmap(GridMap(data), robot).field.disc_radius
    swept = _cells_of(primitive, yaw, robot, disc_radius, 0.05)[2]
    data[swept[:, 1] + 50, swept[:, 0] + 50] = 0
    poses = _paths.poses_along({"x": 50.5, "y": 50.5, "yaw": yaw}, primitive.moves) * (
        0.05,
        0.05,
        1,
    )
    shapely = pytest.importorskip("shapely", "2")
    outline = shapely.Point(0, 0)
    if robot.footprint is not None:
        corners = robot.footprint @ (1, 1j) * np.exp(1j * yaw)
        outline = shapely.Polygon(np.column_stack([corners.real, corners.imag]))
    rows, columns = (np.mgrid[:101, :101] - 50.5) * 0.05
    gaps = shapely.distance(outline, shapely.box(columns, rows, columns + 0.05, rows + 0.05))
    data[gaps < (0.17 if robot.footprint is None else 0.0107)] = 0  # where it stands at first
    costmap = Costmap(GridMap(data), robot)
    assert costmap.field.is_clear(poses[:1])
    assert costmap.field.is_clear(poses)


@repeatable(120)
@given(seeds)
def test_it_finds_a_drivable_path_wherever_hybrid_a_star_does(seed):
    rng = np.random.default_rng(seed)
    grid = GridMap(random_grid(rng, 60).data, 0.05, Pose(*rng.uniform(-3, 3, 3)))
    robot = (
        Robot(footprint=random_footprint(rng, 0.12)) if seed % 2 else Robot(rng.choice([0, 0.06]))
    )
    costmap, (reverses, spins, slides) = Costmap(grid, robot), rng.random(3) < (0.5, 0.5, 0.3)
    model = {"turning_radius": rng.choice([0, 0.1, 0.3]), "allow_reverse": reverses}
    model |= {
        "turn_in_place": spins or slides,
        "allow_reverse_escape": False,
        "smooth": seed % 3 > 0,
    }
    start, goal = (random_pose(rng, grid, costmap.costs < 253) for _ in range(2))
    try:
        ap.HybridAStar(costmap, **model).plan(start, goal)
    except ap.PlanningError:
        return
    plan = LatticePlanner(costmap, allow_sideways=slides, **model).plan(start, goal)
    assert costmap.is_path_valid(plan.poses)
    assert plan.poses[[0, -1]].tolist() == [list(start), list(goal)]
    if not slides:
        assert_drivable(plan, 0.05, model["turning_radius"], reverses, spins)


@pytest.fixture(params=["its own", pytest.param("Nav2's", marks=needs_data)])
def omni(request):
    return (
        {"allow_sideways": True}
        if request.param == "its own"
        else {"lattice_filepath": sample("omni")}
    )


@pytest.mark.parametrize("yaw", [0, 0.3, math.pi / 2, 1.57])
def test_an_omni_robot_moves_a_metre_sideways_and_the_follower_refuses_that(omni, yaw):
    start = Pose(3.013, 3.004, yaw)
    goal = Pose(*np.round(start.compose(Pose(0, 1)), 3)[:2], yaw)
    plan = LatticePlanner(Costmap(GridMap(floor(6, 6)), CART), **omni).plan(start, goal)
    assert (plan.length, plan.cusps) == (pytest.approx(1, abs=1e-3), ())
    assert plan.poses[:, 2] == pytest.approx(yaw)
    with pytest.raises(ValueError, match="moves sideways at"):
        ap.Follower(CART).set_path(plan.poses)


@pytest.mark.parametrize("smooth", [False, True])
def test_an_omni_robot_enters_and_leaves_a_bay_that_it_fits_only_sideways(omni, smooth):
    data = floor(8, 6)
    data[80:] = 100
    data[80:110, 68:92] = 0  # 1.2 m wide, so 10 cm at each end
    costmap, ends = Costmap(GridMap(data), CART), (Pose(1.5, 1.5, 1), Pose(4, 5.1, 0))
    with pytest.raises(ap.NoPathError):
        LatticePlanner(costmap, allow_reverse=True).plan(*ends)
    for trip in (ends, ends[::-1]):
        plan = LatticePlanner(costmap, smooth=smooth, **omni).plan(*trip)
        assert plan.reached_goal
        assert costmap.is_path_valid(plan.poses)
        assert np.abs(travels_and_turns(plan.poses)[1]).sum() > 1


def test_an_omni_robot_slides_away_from_a_wall_that_it_is_too_near(omni):
    data = floor(6, 4)
    data[:20] = 100
    planner = LatticePlanner(Costmap(GridMap(data), CART), **omni)
    plan = planner.plan(Pose(3, 1.31), Pose(3, 2.5))
    assert (plan.escaped_start, plan.length) == (True, pytest.approx(1.19))


@pytest.mark.parametrize("metres", [0.02, 0.07, 0.15, 0.3])
def test_the_follower_refuses_a_short_slide_too(metres):
    planner = LatticePlanner(Costmap(GridMap(floor(6, 6)), CART), allow_sideways=True)
    with pytest.raises(ValueError, match="moves sideways at"):
        ap.Follower(CART).set_path(planner.plan(Pose(3, 3), Pose(3, 3 + metres)).poses)


def test_rounded_headings_keep_their_opposites_and_a_wrong_radius_is_refused():
    rounded = small_lattice_file(heading_angles=[0, 1.571, 3.142, 4.712])
    assert len(lattice_from_json(rounded).usable(allow_reverse=True)) == 24
    with pytest.raises(ap.MapError, match="more tightly than the turning_radius"):
        lattice_from_json(small_lattice_file(turning_radius=2))


def test_a_start_angle_index_is_any_whole_number_that_names_a_heading():
    document = small_lattice_file()
    document["primitives"][-1]["start_angle_index"] = 3.0
    assert lattice_from_json(document).primitives[-1].start == 3
    document["primitives"][-1]["start_angle_index"] = -1
    with pytest.raises(ap.MapError, match=r"index of primitive 11 must be .* from 0 to 3"):
        lattice_from_json(document)


def test_the_autopilot_refuses_a_planner_that_moves_sideways():
    with pytest.raises(ValueError, match="cannot drive sideways"):
        ap.Autopilot(GridMap(floor(4, 4)), Robot(0.2), allow_sideways=True)


def test_a_saved_request_holds_the_primitives(tmp_path):
    (file := tmp_path / "lattice.json").write_text(json.dumps(small_lattice_file("ackermann")))
    settings, data = Settings(lattice_filepath=str(file), smooth=False), floor(12, 6)
    data[:80, 120] = 100
    setup = PlanningSetup(costmap_for(GridMap(data), settings, None), settings)
    request = PlanningRequest(setup, Pose(1, 1), (Pose(11, 1),))
    with (tmp_path / "request.zip").open("wb") as saved:
        write_request(request, saved)
    expected = request.answer().poses
    file.unlink()
    assert (load_request(tmp_path / "request.zip").answer().poses == expected).all()
