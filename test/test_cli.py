"""The `astar-planner` command."""

import json
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from astar_planner import AStar, Costmap, HybridAStar, Robot, load_map
from astar_planner.cli.demo import DEMO_MAP
from astar_planner.cli.main import main

TRIP = "plan warehouse.yaml --start 6 1 --goal 24 8 -1.5e0"
PADDED = Robot(0.22, padding=0.29 * 0.05)  # the default robot


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds a copy of the demo map."""
    shutil.copytree(DEMO_MAP.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_demo_as_a_process_draws_its_path(tmp_path):
    command = [sys.executable, "-m", "astar_planner", "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "demo.png" in done.stdout
    pixels = np.asarray(Image.open(tmp_path / "demo.png").convert("RGB"))
    assert (pixels == (0x0B, 0x63, 0xCE)).all(axis=2).sum() > 1000


@pytest.mark.parametrize(
    ("options", "robot", "planner_options"),
    [
        ("", PADDED, {}),
        ("--robot-radius 0.1 --footprint-padding 0 --planner astar", Robot(0.1), {}),
        ("--no-smooth --cost-weight 0", PADDED, {"smooth": False, "cost_weight": 0}),
        (
            "--footprint '[[.3, 0], [-.2, .2], [-.2, -.2]]' --planner astar",
            Robot(footprint=[(0.3, 0), (-0.2, 0.2), (-0.2, -0.2)], padding=0.05),
            {},
        ),
    ],
)
def test_json_is_the_librarys_plan_for_the_padded_robot(run, options, robot, planner_options):
    status, out, err = run(f"{TRIP} --json --plot plan.svg {options}")
    plan = AStar(Costmap(load_map(DEMO_MAP), robot), **planner_options).plan((6, 1), (24, 8, -1.5))
    printed = json.loads(out)
    assert (status, err) == (0, "")
    times = {name: printed[name] for name in ("seconds", "search_seconds")}
    assert (
        printed
        == plan.figures() | {"poses": plan.poses.tolist(), "cusps": [], "waypoints": []} | times
    )
    assert 0 < times["search_seconds"] < times["seconds"]


def test_hybrid_takes_its_options_and_its_picture_shows_the_footprints(run, tmp_path):
    footprint = [(0.4, 0.2), (-0.2, 0.2), (-0.2, -0.2), (0.4, -0.2)]
    trip = f"plan warehouse.yaml --start 6 1 --goal 6.5 1.2 3 --footprint '{footprint}'"
    options = "--turning-radius 0.8 --no-turn-in-place --allow-reverse"
    printed = json.loads(run(f"{trip} {options} --json")[1])
    costmap = Costmap(load_map(DEMO_MAP), Robot(footprint=footprint, padding=0.05))
    plan = HybridAStar(costmap, 0.8, True, False).plan((6, 1), (6.5, 1.2, 3))
    assert printed["poses"] == plan.poses.tolist()
    assert printed["cusps"] == list(plan.cusps) != []

    assert "forwards and backwards" in run(f"{trip} {options} --plot car.svg")[1]
    assert (tmp_path / "car.svg").read_text().count("stroke-width: 0.6") > len(plan.cusps)


def test_the_summary_admits_an_escape_and_a_missed_goal(run):
    status, out, _ = run("plan warehouse.yaml --start 6 0.2 --goal 25.85 10.25 --tolerance 1")
    assert status == 0
    assert "too near an obstacle" in out
    assert "ends 0.5" in out


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        (f"{TRIP} --goal 0 5", 1, "on an obstacle"),
        (f"{TRIP} --goal -50 -5.", 1, "outside the map"),
        (f"{TRIP} --goal 8 2.65", 1, "every way is closed"),
        (f"{TRIP} --timeout 0", 1, "0 s allowed"),
        ("", 2, "required"),
        ("plan warehouse.yaml --start 6 1", 2, "--goal"),
        ("plan absent.yaml --start 0 0 --goal 1 1", 2, "absent.yaml"),
        (f"{TRIP} --goal 1", 2, "--goal"),
        (f"{TRIP} --goal 1 2 3 4", 2, "--goal"),
        (f"{TRIP} --goal 1,5 2", 2, "'1,5'"),
        (f"{TRIP} --start nan 1", 2, "--start"),
        (f"{TRIP} --start -inf 1", 2, "--start must be finite"),
        (f"{TRIP} --start -1e-1 -.5", 1, "(-0.1, -0.5)"),
        (f"{TRIP} --goal=-1", 2, "--goal must be finite numbers (x, y, yaw)"),
        ("plan --start 6 1 --goal 7 1 warehouse.yaml", 2, "any file before the options"),
        (f"{TRIP} --robot-radius -1", 2, "--robot-radius"),
        (f"{TRIP} --robot-radius big", 2, "--robot-radius"),
        (f"{TRIP} --planner rrt", 2, "'astar'"),
        (f"{TRIP} --footprint '[[1, 2'", 2, "footprint"),
        (f"{TRIP} --planner astar --no-turn-in-place", 2, "--turn-in-place needs --planner hybrid"),
        (f"{TRIP} --planner hybrid --turning-radius -1", 2, "--turning-radius"),
        (f"{TRIP} --footprint None", 2, "footprint"),
        (f"{TRIP} --plot path.txt", 2, "must end in"),
        (f"{TRIP} --plot absent/path.png", 2, "does not exist"),
    ],
)
def test_a_failure_is_one_line(run, line, status, cause):
    got, out, err = run(line)
    assert (got, out, len(err.splitlines())) == (status, "", 1)
    assert cause in err


def test_the_picture_never_replaces_the_maps_image(run, tmp_path):
    status, _, err = run(f"{TRIP} --plot ./warehouse.png")
    assert (status, "overwrite" in err) == (2, True)
    assert (tmp_path / "warehouse.png").read_bytes() == DEMO_MAP.with_suffix(".png").read_bytes()


@pytest.mark.parametrize("name", [r"$\nonsense$", "<b>é & \x01", "latin \udce9"], ids=ascii)
def test_a_maps_name_stays_text_in_the_picture(run, tmp_path, name):
    shutil.copy(DEMO_MAP, tmp_path / f"{name}.yaml")
    assert run(f"plan '{name}.yaml' --start 6 1 --goal 7 1 --plot '{name}.svg'")[0] == 0
    assert ElementTree.parse(tmp_path / f"{name}.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    "options",
    [
        "--goal 24 8 -.15e1",
        "--goal +24. 8e0 \N{MINUS SIGN}1.5",
        "--planner AStar --heuristic=Octile",
        "--robot-radius=22e-2 --footprint-padding AUTO --lethal-cost-threshold 65.0",
        "--footprint ' [ ] ' --plot=~/plan.SVG",
    ],
)
def test_options_as_people_type_them(run, tmp_path, monkeypatch, options):
    monkeypatch.setenv("HOME", str(tmp_path))
    clean, typed = (json.loads(run(f"{TRIP} --json {more}")[1]) for more in ("", options))
    assert typed["poses"] == clean["poses"]


def test_drive_takes_capitals_and_other_spellings_of_numbers(run):
    trip = "drive --start 6 1 --goal 6.5 1 --obstacle -1e-1 -.5 1e-1 --robot"
    assert run(f"{trip} Burger")[:2] == (0, run(f"{trip} burger")[1])
    assert "--seed must be a whole number" in run("drive --trips 1e0 --seed 0.5")[2]


def test_a_warning_is_one_line_and_only_on_success(run, tmp_path):
    (tmp_path / "warehouse.yaml").write_text(DEMO_MAP.read_text().replace("0.196", "0.25"))
    for goal, begins in [("7 1", "astar-planner: warning:"), ("0 5", "astar-planner: no path:")]:
        [line] = run(f"{TRIP} --goal {goal}")[2].splitlines()
        assert line.startswith(begins)


@pytest.mark.parametrize("command", ["", "demo", "drive", "plan", "replay"])
def test_help_has_examples(run, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        run(f"{command} --help")
    assert f"examples:\n  astar-planner {command}" in capsys.readouterr().out
