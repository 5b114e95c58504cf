"""The costs between many stops, their best order, their files, and `astar-planner tour`."""

import io
import itertools
import json
import math
import threading
import warnings

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from matplotlib.figure import Figure
from scenes import box_robot, floor, random_grid, random_pose, repeatable, seeds
from scipy.optimize import linear_sum_assignment

import astar_planner as ap
from astar_planner import Costmap, GridMap, Robot
from astar_planner.cli.demo import DEMO_MAP
from astar_planner.cli.main import main
from astar_planner.navigation.tours import ordering
from astar_planner.navigation.tours.stops_file import load_stops
from astar_planner.viz.user_text import set_user_text


def cost_of(costs, order, closed):
    return costs[order, np.roll(order, -1)][: None if closed else -1].sum()


@repeatable(80)
@given(seeds)
def test_each_entry_is_the_cost_of_a_stars_plan(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng, 60)
    costmap = Costmap(grid, [Robot(0), Robot(0.08), box_robot(0.15, 0.1, 0)][rng.integers(3)])
    poses = [random_pose(rng, grid, costmap.costs < 253) for _ in range(5)]
    poses += [random_pose(rng, grid), poses[0], (1e6, 0)]
    matrix, planner = ap.cost_matrix(costmap, poses, 3.0), ap.AStar(costmap, 3.0)
    for i, j in itertools.permutations(range(len(poses)), 2):
        try:
            expected = planner.plan(poses[i], poses[j]).cost
        except ap.PlanningError:
            expected = math.inf
        assert matrix[i, j] == pytest.approx(expected, rel=1e-5)
    assert not matrix.diagonal().any()


def test_a_matrix_can_be_empty_cancelled_or_too_large():
    costmap, cancel = Costmap(GridMap(floor(5, 5)), Robot(0.1)), threading.Event()
    assert ap.cost_matrix(costmap, []).shape == (0, 0)
    cancel.set()
    with pytest.raises(ap.PlanningCancelledError):
        ap.cost_matrix(costmap, [(1, 1), (2, 2)], cancel=cancel)
    with pytest.raises(ValueError, match="the limit is 2,000"):
        ap.cost_matrix(costmap, [(1, 1)] * 2001)


@repeatable(100)
@given(seeds)
def test_a_few_stops_get_the_order_that_trying_all_finds(seed):
    rng = np.random.default_rng(seed)
    count, closed = rng.integers(1, 8), rng.random() < 0.5
    costs = np.where(rng.random((count, count)) < 0.2, np.inf, rng.integers(0, 9, (count, count)))
    np.fill_diagonal(costs, 0)
    orders = ([0, *others] for others in itertools.permutations(range(1, count)))
    least = min(cost_of(costs, order, closed) for order in orders)
    if least == math.inf:
        with pytest.raises(ap.NoPathError, match="no way leads from stop"):
            ap.best_order(costs, closed)
        return
    order = ap.best_order(costs, closed)
    assert (order[0], sorted(order), cost_of(costs, order, closed)) == (0, [*range(count)], least)


@pytest.mark.parametrize("seed", range(8))
def test_the_local_search_finds_the_exact_answer_for_15_stops(seed, monkeypatch):
    costs, closed = np.random.default_rng(seed).uniform(1, 99, (15, 15)), seed % 2 == 0
    exact = ap.best_order(costs, closed)
    monkeypatch.setattr(ordering, "_MOST_EXACT", 3)
    assert ap.best_order(costs, closed) == exact


@pytest.mark.slow
def test_200_stops_on_a_lattice_are_within_1_percent_of_the_known_optimum():
    points = np.random.default_rng(0).permutation(
        np.add.outer(range(20), 1j * np.arange(10)).ravel()
    )
    costs = np.abs(points - points[:, None])
    order = ap.best_order(costs, closed=True)
    assert sorted(order) == [*range(200)]
    assert cost_of(costs, order, True) <= 200 * 1.01


@pytest.mark.slow
def test_200_stops_with_one_way_costs_are_near_the_assignment_bound():
    costs = np.random.default_rng(0).uniform(100, 200, (200, 200)) + 1e6 * np.eye(200)
    bound = costs[linear_sum_assignment(costs)].sum()
    assert cost_of(costs, ap.best_order(costs, closed=True), True) <= 1.01 * bound


@pytest.mark.parametrize("matrix", [[[0, 1]], [[0, -1], [1, 0]], [[0, math.nan], [1, 0]], "ab"])
def test_a_bad_matrix_is_refused(matrix):
    with pytest.raises(ValueError, match="must be square"):
        ap.best_order(matrix)


SAME_STOPS = {
    "plain.csv": "name,x,y,yaw\nno,1.5,-2,1.5708\n007,3,4,\n",
    "excel.csv": "\ufeffOur stops;;;\r\n;;;\r\nName;X (m);Y (m);Yaw [deg]\r\n"
    "no;1,5;\N{MINUS SIGN}2;90\r\n007;3;4;\r\n;;;\r\n",
    "tabs.tsv": "id\tnote\tstop\ty\tx\theading_deg\n1\t\tno\t-2\t1.5\t90\n2\t\t007\t4\t3\n",
    "spaced.CSV": '"name", "x", "y", "theta"\n# by the door\n"no", 1.5, -2, 1.5708\n007, 3, 4\n',
    "quoted.csv": 'name,x,y,yaw\nno,"1,5",-2,"1,5708"\n007,3,4,\n',
    "lists.yaml": "no: [1.5, -2, 1.5708]\n007:\t[3, 4]\n",
    "keys.yml": "stops:\n- {name: no, x: 1.5, y: -2, yaw_deg: 90}\n- 007: {x: '3', y: 4e0}\n",
    "docks.yaml": "docks:\n  no: {type: a, frame: map, pose: [1.5, -2, 1.5708]}\n"
    "  007: {pose: [3, 4]}",
    "panel.yaml": "waypoints:\n  no:\n    pose: [1.5, -2, 0]\n    orientation: [1, 0, 0, 1]\n"
    "  007: [3, 4]",
    "echo.yaml": "no:\n  pose:\n    position: {x: 1.5, y: -2, z: 0}\n"
    "    orientation: {z: 1, w: 1}\n007: [3, 4]",
}


@pytest.mark.parametrize("name", SAME_STOPS)
def test_stops_are_read_as_people_keep_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAME_STOPS[name].encode())
    first, second = load_stops(tmp_path / name)
    assert first == ("no", pytest.approx((1.5, -2, math.pi / 2), abs=1e-4), True)
    assert second == ("007", (3, 4, 0), False)


def test_stops_are_read_as_ros2_topic_echo_prints_them(tmp_path):
    place = "{position: {x: 1.5, y: -2.0, z: 0.0}, orientation: {x: 0, y: 0, z: 1.0, w: 0}}"
    bodies = f"pose: {place}", f"pose: {{pose: {place}, covariance: [0.0]}}", "point: {x: 3, y: 4}"
    messages = [f"header:\n  frame_id: map\n{body}\n---\n" for body in bodies]
    (file := tmp_path / "echo.yaml").write_text("".join(messages))
    turned = (1.5, -2, math.pi)
    assert load_stops(file) == [("1", turned, True), ("2", turned, True), ("3", (3, 4, 0), False)]
    file.write_text(f"header: {{frame_id: map}}\nposes: [{place}]\n---\n")
    assert load_stops(file) == [("1", turned, True)]
    file.write_text("point: [1, 2, 0.5]")  # here it is a name
    assert load_stops(file) == [("point", (1, 2, 0.5), True)]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", b"dock,1,2\n", "no header row"),
        ("a.csv", b"name,x,y\ndock,1,5,2,5\n", "line 2 has more cells"),
        ("a.csv", b"name,x,y\ndock,1\n", "line 2: y must be a number"),
        ("a.csv", b"name,x,y,yaw\ndock,1,2,90\n", "call it yaw_deg"),
        ("a.csv", b"name,x,y,x\ndock,1,2,3\n", "two columns called x"),
        ("a.csv", b"name,x,y\ndock,inf,2\n", "x must be a number"),
        ("a.csv", "name,x,y\nK\xfcche,1,2\n".encode("cp1252"), "CSV UTF-8"),
        ("a.csv", b"x,y\n", "no stops"),
        ("a.csv", b"x,y\n" + b"1,1\n" * 2001, "over the limit of 2,000 stops"),
        ("a.yaml", b"- [1, 1]\n" * 2001 + b"[", "over the limit of 2,000 entries"),
        ("a.csv", b'x,y\n"1,500",2\n', "line 2: the comma in x may part thousands"),
        ("a.yaml", b"a: {x: 1,5, y: 2}\n", "stop 1: write its decimals with a point"),
        ("a.csv", b"x;y\n1.500,5;2\n", "got '1.500,5'"),
        ("a.xlsx", b"PK", "save a spreadsheet as CSV"),
        ("a.yaml", b"a: [1, 2]\na: [3, 4]\n", "'a' is given again at line 2"),
        ("a.yaml", b"a: [1, 2]\nb: [3]\n", r"stop 2: it must look like \[x, y, yaw\]"),
        ("a.yaml", b"a: {x: 1, y: 2, frame: odom}\n", "another frame"),
        ("a.yaml", b"header: {frame_id: odom}\nposes: [[1, 2]]\n", "another frame"),
        ("a.yaml", b"frame_id: odom\na: [1, 2]\n", "another frame"),
        ("a.yaml", b"home: [0, 0]\ngoals: [[1, 2]]\n", "both under goals and at 'home'"),
        ("a.yaml", b"docks: {a: [0, 0]}\nstops: [[1, 2]]\n", "both under docks and at 'stops'"),
        ("a.yaml", b"a: {pose: [1, 2, 0], orientation: [0, 0, 0, 1]}\n", "name the parts"),
        ("a.yaml", b"a: {x: 1, y: 2, yaw_dg: 90}\n", "'yawdg' is not read"),
        ("a.yaml", b"a: &n {x: 1, y: 2, yaw: 1}\nb: {<<: *n, x: 3, y: 2}\n", "<< is not read"),
        ("a.csv", b"x,y,qz,qw\n1,2,1,0\n", "'qz' is not read"),
        ("a.csv", b"name,x,y\n#1,1,2\n#old,3,4\n", "line 3 starts with #"),
        ("a.yaml", b"poses:\n- position: {x: 1, y: 2}\n---\n" * 2, "holds 2 lists of stops"),
        ("a.yaml", b"a: [1, 2\n", "not valid YAML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_of_stops_gets_a_message_that_names_the_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ap.MapError, match=words):
        load_stops(tmp_path / name)


@pytest.fixture
def tour(tmp_path, capsys):
    def run(rows, *options):
        (tmp_path / "stops.csv").write_text("name,x,y\n" + rows)
        status = main(["tour", str(DEMO_MAP), str(tmp_path / "stops.csv"), *map(str, options)])
        return status, *capsys.readouterr()

    return run


ROWS = "charger,6,1\nfar,24,8\n$\\bad{$,8,1.5\nmiddle,15,1.5\n"


def test_tour_visits_the_stops_in_the_best_order_and_draws_names_as_text(tour, tmp_path):
    status, out, _ = tour(ROWS, "--no-return", "--json", "--plot", tmp_path / "round.svg")
    answer = json.loads(out)
    assert [stop["name"] for stop in answer["stops"]] == ["charger", "$\\bad{$", "middle", "far"]
    assert all(answer["poses"][stop["index"]][:2] == stop["pose"][:2] for stop in answer["stops"])
    assert (status, answer["stops"][-1]["distance"]) == (0, pytest.approx(answer["length"]))
    assert "2 middle" in (tmp_path / "round.svg").read_text()
    lines = tour(ROWS, "--keep-order")[1].splitlines()
    assert [line.split()[-1] for line in lines[:5]] == [
        "charger",
        "far",
        "$\\bad{$",
        "middle",
        "charger",
    ]


def test_tour_names_the_stop_that_cannot_be_reached(tour):
    status, _, err = tour(ROWS + "moon,500,500\n")
    assert (status, "from 'charger' to 'moon': the goal (500, 500) is outside" in err) == (1, True)
    assert tour("alone,6,1\n")[0] == 2


@pytest.mark.parametrize("order", [(), ("--keep-order",)])
def test_a_tour_with_no_path_still_gives_an_object_and_a_picture(tour, tmp_path, order):
    rows = "charger,6,1\nshelf\x1b[2J,19,7.6\nfar,24,8\n"
    status, out, err = tour(rows, *order, "--json", "--plot", tmp_path / "why.svg")
    assert (status, json.loads(out)["error"]) == (1, "GoalOccupiedError")
    assert r"from 'charger' to 'shelf\x1b[2J': the goal (19, 7.6)" in err
    assert "from 'charger' to 'shelf" in (tmp_path / "why.svg").read_text()


def test_a_letter_that_the_usual_font_lacks_comes_from_another():
    figure = Figure()
    set_user_text(figure.text(0, 0, ""), "Küche \N{POSITION INDICATOR}")  # in Matplotlib's STIX
    with warnings.catch_warnings():
        # Of a missing glyph. Before 3.6, Matplotlib takes only one font for a text.
        warnings.simplefilter("error" if matplotlib.__version_info__ >= (3, 6) else "ignore")
        figure.savefig(io.BytesIO())
    assert len(figure.texts[0].get_fontfamily()) == 2


def test_plan_and_drive_take_waypoints(capsys):
    trip = [str(DEMO_MAP), *["--start", "6", "1", "--via", "9", "1.5", "--goal", "7", "1.5", "3"]]
    assert main(["plan", *trip, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["poses"][answer["waypoints"][0]][:2] == [9, 1.5]
    assert main(["drive", *trip]) == 0
    assert "It drove 5." in capsys.readouterr().out


def test_tour_orders_a_blocked_stop_by_where_it_gets_within_the_tolerance(tour):
    rows = "charger,6,1\nfar,24,8\nshelf,19,7.6\nTotal,49,16.6\n"
    assert "'shelf'" in tour(rows)[2]
    status, out, _ = tour(rows, "--tolerance", 0.5, "--no-return", "--json")
    assert [stop["name"] for stop in json.loads(out)["stops"]] == ["charger", "shelf", "far"]
    assert status == 0


def test_a_stop_with_no_heading_gets_one_at_which_the_robot_fits(tour):
    cart = "[[1.2,0.3],[-1.2,0.3],[-1.2,-0.3],[1.2,-0.3]]"
    options = "--footprint", cart, "--stop-at-waypoints", "--no-return", "--json"
    status, out, _ = tour("floor,26,3\ngap,15.05,9.1\n", *options)
    assert (status, abs(math.sin(json.loads(out)["poses"][-1][2])) > 0.5) == (0, True)
