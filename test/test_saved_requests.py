"""Requests as files: the same answer at a desk, a bounded folder, and the format's versions."""

import dataclasses
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import desk
import numpy as np
import pytest

from astar_planner import (
    Costmap,
    GridMap,
    MapError,
    NoPathError,
    OneWayZone,
    Pose,
    Robot,
    SpeedZones,
)
from astar_planner.assembly import build_costmap
from astar_planner.graphs import RouteGraph
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.request import PlanningRequest, PlanningSetup, costmap_for
from astar_planner.navigation.request_file import load_request
from astar_planner.navigation.request_folder import save_request
from astar_planner.navigation.request_handler import RequestHandler
from astar_planner.navigation.settings import BeyondMapSettings, NavigationSettings, SavingSettings
from astar_planner.settings import Settings
from astar_planner.site_files import Site

run = desk.run
SAMPLE = Path(__file__).with_name("request_version_1.zip")
START, GOAL = Pose(1, 2, 0.3), Pose(5, 2, -1)
CART = "[[0.4, 0.25], [-0.3, 0.25], [-0.3, -0.25], [0.4, -0.25]]"


def lived_in(costmap):
    """With a sensed obstacle, unknown space that was seen free, and both kinds of zone."""
    costmap.update(20, 50, np.full((20, 20), -1))
    costmap.add_scan(START, np.linspace(0, 1.2, 90), [0.9] * 5 + [np.inf] * 85)
    mask = np.zeros((80, 120), np.int8)
    mask[30:45, 75:85], mask[50:70, 70:90] = 100, 40
    costmap.set_keep_out(GridMap(mask))
    return costmap


def request_with(lanes=None, **values):
    settings = Settings(**values)
    costmap = lived_in(costmap_for(GridMap(desk.two_rooms()), settings, None))
    return PlanningRequest(
        PlanningSetup(costmap, settings, True, None, Site(lanes)), START, (GOAL,)
    )


@pytest.mark.parametrize(
    "values",
    [{}, {"footprint": CART}, {"planner": "astar", "weight": np.inf, "allow_unknown": False}],
)
def test_plan_gives_the_same_answer(run, tmp_path, values):
    request = request_with(**values)
    file = save_request(request, SavingSettings(request_folder=str(tmp_path)))
    assert file.stat().st_size < 3000
    assert (load_request(file).setup.costmap.costs == request.setup.costmap.costs).all()
    assert run(f"plan {file} --json")[1]["poses"] == request.answer().poses.tolist()


def test_the_lanes_go_into_the_file(run, tmp_path):
    points = [(1, 3), (3.5, 3), (5, 3), (5, 3.5)]
    lanes = RouteGraph("abcd", points, [(0, 1), (1, 2), (1, 3), (3, 2)])
    lanes.close("b", "c")
    request = request_with(lanes, route_graph="/on/the/robot.geojson")
    file = save_request(request, SavingSettings(request_folder=str(tmp_path)))
    assert b"/on/the" not in zipfile.ZipFile(file).read("request.json")
    assert run(f"plan {file} --json")[1]["poses"] == request.answer().poses.tolist()


def test_so_do_zones_speed_limits_and_waypoints(run, tmp_path):
    lanes = RouteGraph("ab", [(1, 2), (5, 2)], [(0, 1)], speed_limits=[(0.5, np.inf)])
    slow = SpeedZones(GridMap([[0, 60, 0]], 2.0, Pose(0, 1)), 0, 0.001, is_percent=False)
    one_way = OneWayZone([(0, 0), (2, 0), (2, 4)], 0.5, 3, holes=[[(1, 1), (1.5, 1), (1.5, 2)]])
    for site in (Site(None, slow, (one_way,)), Site(lanes)):
        request = request_with(speed_mask="/on/the/robot.yaml", keep_to="left")
        setup = dataclasses.replace(request.setup, site=site)
        request = request._replace(setup=setup, goals=(Pose(2, 2), GOAL))
        file = save_request(request, SavingSettings(request_folder=str(tmp_path)))
        answer, expected = run(f"plan {file} --json")[1], request.answer()
        assert (answer["poses"], answer["duration"]) == (expected.poses.tolist(), expected.duration)


@pytest.mark.parametrize("is_plugin", [False, True])
@pytest.mark.parametrize("goal", [GOAL, Pose(7, 2)])
def test_a_nav2_request_through_several_goals_too(run, tmp_path, is_plugin, goal):
    shape = Settings(footprint=CART)
    costmap = lived_in(build_costmap(GridMap(desk.two_rooms()), shape, pads_auto=False))
    choice = PlannerChoice(
        "",
        Settings(cost_weight=4, tolerance=0.5),
        NavigationSettings(),
        keeps_approach_heading=True,
        beyond_map=BeyondMapSettings(plan_beyond_map=True, planning_range=2),
        saving=SavingSettings("all", str(tmp_path / "saved")),
    )
    poses = [START, Pose(2, 3, 1), goal]
    answer = RequestHandler(is_plugin).answer("id", choice, (costmap, shape), poses, 0, None)
    assert (answer.error, tuple(answer.poses[-1, :2])) == (None, goal[:2])
    [file] = (tmp_path / "saved").iterdir()
    assert str(file) in answer.note
    assert run(f"plan {file} --json")[1]["poses"] == answer.poses.tolist()


def test_the_sample_of_version_1_opens_whole(run):
    """Never write this file again: it stands for those that users have kept."""
    request = load_request(SAMPLE)
    costmap = request.setup.costmap
    assert (request.start, request.goals) == (START, (GOAL,))
    assert (request.setup.planner_name, request.setup.settings.robot_radius) == ("dstar_lite", 0.55)
    assert costmap.why_blocked((80, 35)) == "in a keep-out zone"
    assert "sensor" in costmap.why_blocked(costmap.grid.cell_at(*START.compose(Pose(0.9, 0))[:2]))
    assert (costmap.grid.data[:, 59] == desk.two_rooms()[:, 59]).all()
    with pytest.raises(NoPathError, match=r"widest gap is 1\.00 m at \(\S+, 3\)"):
        request.answer()
    assert run(f"plan {SAMPLE}")[0] == 1
    assert run(f"plan {SAMPLE} --robot-radius 0.3")[0] == 0


def rewritten(tmp_path, change):
    with zipfile.ZipFile(SAMPLE) as old:
        members = {name: old.read(name) for name in old.namelist()}
    header = json.loads(members["request.json"])
    change(header, members)
    with zipfile.ZipFile(file := tmp_path / "changed.zip", "w") as new:
        for name, content in (members | {"request.json": json.dumps(header)}).items():
            new.writestr(name, content)
    return file


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, _: header.update(version=2), "upgrade astar_planner"),
        (lambda header, _: header.update(format="other"), "not a saved request"),
        (lambda header, _: header.update(goals=[]), "no goal"),
        (lambda header, _: header.update(goals=[0] * 10_001), "the limit is 10,000"),
        (lambda header, _: header.pop("start"), "it lacks 'start'"),
        (lambda _, members: members.update({"old/map.bin": b""}), "2 files called map.bin"),
        (lambda header, _: header.update(start="here"), "the start must be"),
        (lambda header, _: header.update(settings=[]), "damaged"),
        (lambda header, _: header["settings"].update(robot_radius=-1), "robot_radius must be"),
        (lambda header, _: header["settings"].update(footprint="__import__('os')"), "footprint"),
        (lambda header, _: header["map"].update(width=10**9), "too large"),
        (lambda header, _: header["map"].update(width=7), "does not hold 7 x 80"),
        (lambda _, members: members.pop("zones.bin"), "zones.bin"),
        (lambda _, members: members.update({"sensed.bin": b"\xff" * 9600}), "out of range"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, change, cause):
    with pytest.raises(MapError, match=rf"changed\.zip: .*{cause}"):
        load_request(rewritten(tmp_path, change))


def test_a_request_that_was_unpacked_and_packed_again_opens(run):
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile("my request.ZIP", "w") as new:
        for name in old.namelist():
            new.writestr(f"request (1)/{name}", old.read(name))
            new.writestr(f"__MACOSX/request (1)/._{name}", b"\0")
    assert run("plan 'my request.ZIP'") == run(f"plan {SAMPLE}")


def test_a_path_within_the_file_is_never_opened(tmp_path):
    file = rewritten(tmp_path, lambda header, _: header["settings"].update(route_graph="a.geojson"))
    assert load_request(file).setup.settings.route_graph == ""


def test_any_damaged_byte_gives_a_map_error_or_the_same_request(tmp_path):
    content, costs = SAMPLE.read_bytes(), load_request(SAMPLE).setup.costmap.costs
    refused = 0
    for index in range(0, len(content), 7):
        (tmp_path / "a.zip").write_bytes(content[:index] + b"\xa5" + content[index + 1 :])
        try:
            assert (load_request(tmp_path / "a.zip").setup.costmap.costs == costs).all()
        except MapError:
            refused += 1
    assert refused > 100


def test_the_folder_keeps_the_newest_within_its_limit_and_no_other_file_is_touched(tmp_path):
    (tmp_path / "request_to_keep.zip").write_bytes(bytes(20_000))
    request, saving = request_with(), SavingSettings("all", str(tmp_path), 0.01)
    files = [save_request(request, saving) for _ in range(20)]
    kept = [file for file in files if file.exists()]
    assert kept == files[-len(kept) :]
    assert 7000 < sum(file.stat().st_size for file in kept) <= 10_000
    assert (tmp_path / "request_to_keep.zip").exists()
    with pytest.raises(ValueError, match="cannot be written"):
        save_request(request, replace(saving, request_folder=str(kept[0])))


def test_a_failed_request_is_saved_as_it_was_though_the_costmap_has_been_cleared(tmp_path):
    costmap, handler = Costmap(GridMap(desk.two_rooms()), Robot(0.22)), RequestHandler(False)
    costmap.add_scan(
        Pose(2, 3), np.linspace(-0.5, 0.5, 99), 0.97 / np.cos(np.linspace(-0.5, 0.5, 99))
    )
    choice = PlannerChoice("", Settings(), NavigationSettings(), False)
    answer = handler.answer("id", choice, (costmap, Settings()), [START, GOAL], 0, None)
    costmap.clear_marks()
    file = save_request(handler.last[0], SavingSettings(request_folder=str(tmp_path)))
    with pytest.raises(NoPathError) as at_a_desk:
        load_request(file).answer()
    assert str(at_a_desk.value) == str(answer.error)


def test_a_method_that_unpacks_without_a_limit_is_refused(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("request.json", "{}")
    with pytest.raises(MapError, match="deflate"):
        load_request(file)
