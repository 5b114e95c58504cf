"""`--params-file`, `--keep-out`, `check`, and what `plan` gives when there is no path."""

import json
import subprocess
import sys
from pathlib import Path

import desk
import numpy as np
import pytest
import yaml
from desk import ENDS
from PIL import Image
from scenes import small_lattice_file

from astar_planner import Costmap, GridMap, Robot

run = desk.run
ROOT = Path(__file__).parents[1]
CART = [[0.4, 0.25], [-0.3, 0.25], [-0.3, -0.25], [0.4, -0.25]]


def nav2_file(planner=(), namespace=None, local=None, **costmap):
    sections = yaml.safe_load((ROOT / "test/nav2_params.yaml").read_text())
    sections["planner_server"]["ros__parameters"].update(planner)
    sections["global_costmap"]["global_costmap"]["ros__parameters"].update(costmap)
    if local:
        sections["local_costmap"] = {"local_costmap": {"ros__parameters": local}}
    Path("params.yaml").write_text(yaml.safe_dump({namespace: sections} if namespace else sections))


def our_file(section="/**", **values):
    Path("params.yaml").write_text(yaml.safe_dump({section: {"ros__parameters": values}}))


def crossing_y(answer):
    poses = np.array(answer["poses"])
    return poses[np.abs(poses[:, 0] - 3).argmin(), 1]


def test_no_path_still_gives_an_object_and_a_picture(run):
    status, answer, err = run(f"plan map.yaml {ENDS} --keep-out mask.yaml --json --plot why.png")
    assert (status, answer["error"], len(err.splitlines())) == (1, "NoPathError", 1)
    found = answer["bottleneck"]
    assert (found["y"], found["width"]) == pytest.approx((0.7, 0.4))
    assert (found["source"], found["closed_way"]["source"]) == ("map", "keep_out")
    assert answer["message"] in err
    pixels = np.asarray(Image.open("why.png").convert("RGB")).astype(int)
    red, green, blue = pixels.transpose(2, 0, 1)
    left, right = np.array_split(green - red, 2, axis=1)
    assert min((left > 20).mean(), (right < -20).mean()) > 0.2  # each side has its end's colour
    assert ((red == 0xC2) & (green == 0x18) & (blue == 0x5B)).sum() > 500


@pytest.mark.parametrize(
    ("goal", "error"), [("3 2", "GoalOccupiedError"), ("9 2", "OutsideMapError")]
)
def test_so_does_a_goal_in_a_wall_or_off_the_map(run, goal, error):
    status, answer, _ = run(f"plan map.yaml --start 1 2 --goal {goal} --json --plot why.png")
    assert (status, answer["error"], answer["bottleneck"]) == (1, error, None)
    assert Path("why.png").exists()


def test_a_plan_gives_its_least_clearance(run):
    _, answer, _ = run(f"plan map.yaml {ENDS} --json")
    assert 0.2 < answer["clearance"]["distance"] <= 0.5 - 0.22
    assert abs(answer["clearance"]["x"] - 3) < 0.5
    assert "Its least clearance is 0.2" in run(f"plan map.yaml {ENDS}")[1]


@pytest.mark.parametrize("section", ["/**", "planner_node", "/robot1/planner_node", "/robot1/**"])
def test_our_file_gives_what_its_options_would(run, section):
    our_file(section, robot_radius=0.1, cost_travel_multiplier=0, smooth_path=False)
    options = "--robot-radius 0.1 --cost-weight 0 --no-smooth"
    by_file = run(f"plan map.yaml {ENDS} --params-file params.yaml --json")[1]
    assert by_file["poses"] == run(f"plan map.yaml {ENDS} {options} --json")[1]["poses"]


def test_options_apply_over_the_file(run):
    our_file(footprint=str(CART))
    line = "plan map.yaml --start 1 0.7 --goal 5 0.7 --params-file params.yaml --json"
    assert crossing_y(run(line)[1]) > 2.5
    assert crossing_y(run(f"{line} --robot-radius 0.1 --cost-weight 0")[1]) < 1


@pytest.mark.parametrize("namespace", [None, "robot1"])
def test_nav2s_file_gives_its_robot_and_planner_and_says_what_is_left_out(run, namespace):
    car = {"plugin": "nav2_smac_planner::SmacPlannerHybrid", "minimum_turning_radius": 0.6}
    nav2_file(
        {"planner_plugins": ["Car", "GridBased"], "Car": car},
        namespace,
        footprint=str(CART),
        plugins=["static_layer", "stvl", "berth"],
        stvl={"plugin": "spatio_temporal_voxel_layer/SpatioTemporalVoxelLayer"},
    )
    line = f"plan map.yaml {ENDS} --params-file params.yaml --json"
    status, answer, err = run(f"{line} --planner-id Car")
    assert status == 0
    assert "left out of global_costmap: the layer 'stvl'" in err
    poses = np.array(answer["poses"])
    assert Costmap(GridMap(desk.two_rooms()), Robot(footprint=CART)).is_path_valid(poses)
    turns, steps = np.diff(np.unwrap(poses[:, 2])), np.hypot(*np.diff(poses[:, :2], axis=0).T)
    assert (np.abs(turns) <= steps / 0.59 + 1e-9).all()
    assert run(line)[1]["poses"] != answer["poses"]
    assert "must be one of Car, GridBased" in run(f"{line} --planner-id car")[2]


@pytest.mark.parametrize("write", [our_file, nav2_file])
def test_drive_simulates_the_files_own_body_among_the_zones(run, write):
    write(robot_radius=0.15)
    line = "drive map.yaml --start 1 3 --goal 5 3 --params-file params.yaml"
    status, out, _ = run(f"{line} --keep-out mask.yaml")
    assert (status, "1 of 1 arrived" in out) == (0, True)
    assert float(out.split("It drove ")[1].split()[0]) > 6  # by the gap
    write(footprint=str(CART))
    assert "it touches an obstacle" in run(line.replace("1 3", "2.6 2"))[2]


def test_drive_goes_as_fast_as_it_is_told(run):
    out = run("drive map.yaml --start 0.5 3 --goal 5.5 3 --desired-linear-vel 1.2")[1]
    assert int(out.split(" m in ")[1].split()[0]) < 5 / 0.3 - 4


@pytest.mark.parametrize("file", sorted((ROOT / "config").glob("*.yaml")), ids=lambda f: f.name)
def test_the_shipped_files_pass_the_check(run, file):
    status, out, err = run(f"check {file}")
    assert (status, err) == (0, "")
    assert out.endswith("Ignored\n  Nothing.\nWarnings\n  None.\n")


def test_check_describes_a_fleets_file(run, tmp_path):
    text = (ROOT / "config/fleet.yaml").read_text()
    text = text.replace("path_output: plan", "path_output: follow_path\n    max_deviation: 0.1")
    (tmp_path / "fleet.yaml").write_text(text + "    colour: red\n")
    status, out, _ = run(f"check {tmp_path / 'fleet.yaml'}")
    assert (status, "cart turns in a radius of 0.541 m, and drives at 1.2 m/s" in out) == (0, True)
    assert "Ignored\n  colour\nWarnings\n  max_deviation is 0.1 m" in out


def test_check_describes_nav2s_file(run):
    planners = {
        "planner_plugins": ["GridBased", "Mine"],
        "Mine": {"plugin": "my::Planner", "secret": 1},
    }
    inflation = {"plugin": "nav2_costmap_2d::InflationLayer", "inflation_radius": 0.3}
    nav2_file(
        planners,
        local={"robot_radius": 0.2},
        footprint=str(CART),
        berth=inflation,
    )
    status, out, _ = run("check params.yaml")
    out = " ".join(out.split())
    assert status == 0
    for words in (
        "4 corners, 0.7 m long and 0.5 m wide",
        "NavfnPlanner is served by hybrid",
        "Mine: stays with my::Planner",
        "GridBased.use_astar",
        "inflation_radius is 0.3 m, and the body reaches 0.472 m",
        "local_costmap has another robot",
    ):
        assert words in out
    assert "secret" not in out


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"inflation_rad": 1.0}, "inflation_rad (did you mean inflation_radius?)"),
        ({"robot_radius": 0.6, "inflation_radius": 0.55}, "Raise it to about 0.90 m"),
        ({"robot_radius": 0}, "The robot is a point"),
        ({"planner": "jps"}, "jps ignores costs"),
        ({"planner": "astar", "turn_in_place": False}, "a car cannot drive"),
        ({"planner": "astar", "footprint": str(CART)}, "doors of 0.94 m"),
        ({"scan": {"obstacle_max_range": 6, "raytrace_max_range": 3}}, "Raise raytrace_max_range"),
        ({"scan": {"clearing": False}}, "no sensor clears them"),
        ({"stop_margin": 0.05, "footprint_padding": 0.01}, "Raise footprint_padding"),
    ],
)
def test_check_warns(run, values, words):
    our_file(**values)
    status, out, _ = run("check params.yaml")
    assert status == 0
    assert words in " ".join(out.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no ros__parameters"),
        ("amcl: {ros__parameters: {a: 1}}", "no ros__parameters"),
        ("planner_node: {ros_parameters: {a: 1}}", "two underscores"),
        ("/**: {ros__parameters: {robot_raduis: 1}}", "must be spelt robot_radius"),
        ("/**: {ros__parameters: {robot_radius: -1}}", "robot_radius must be"),
        (f"/**: {{ros__parameters: {{footprint: {CART}}}}}", "must be in quotes"),
        ("a: {planner_node: {ros__parameters: {}}}\nb/planner_node: {}", "several robots, a and b"),
        ("global_costmap: {ros__parameters: {robot_radius: 1}}", "named twice"),
        ("planner_server: {ros__parameters: {GridBased: {plugin: x}}}", "GridBased is x"),
        ("planner_server: [", "not valid YAML"),
    ],
)
@pytest.mark.parametrize("command", ["check", f"plan map.yaml {ENDS} --params-file"])
def test_a_file_that_nothing_can_serve_is_refused_in_one_line(run, command, text, cause):
    Path("params.yaml").write_text(text)
    status, _, err = run(f"{command} params.yaml")
    assert (status, len(err.splitlines())) == (2, 1)
    assert "params.yaml: " in err
    assert cause in err


def test_no_command_writes_over_the_mask(run):
    assert "would overwrite" in run(f"plan map.yaml {ENDS} --keep-out mask.yaml --plot mask.png")[2]


def test_check_imports_nothing_of_ros():
    code = (
        "import sys; from astar_planner.cli.main import main; main(['check', sys.argv[1]]); "
        "assert not [name for name in sys.modules if name.startswith(('rcl', 'astar_planner.ros'))]"
    )
    subprocess.run([sys.executable, "-c", code, ROOT / "test/nav2_params.yaml"], check=True)


def test_the_file_lets_a_goal_lie_beyond_the_map(run):
    line = "plan map.yaml --start 1 2 --goal 8 3 --params-file params.yaml"
    for is_on in (False, True):
        our_file(plan_beyond_map=is_on)
        assert run(line)[0] == (not is_on)


def test_check_names_a_section_that_no_node_reads(run):
    Path("params.yaml").write_text(
        "planer_node: {ros__parameters: {a: 1}}\n/**: {ros__parameters: {b: 1}}"
    )
    assert "the section planer_node (did you mean planner_node?)" in run("check params.yaml")[1]


def test_options_replace_the_files_that_only_the_robot_has(run):
    lattice = {
        "plugin": "nav2_smac_planner::SmacPlannerLattice",
        "lattice_filepath": "/on/the/robot.json",
        "one_way_zones": "/on/the/robot.geojson",
    }
    nav2_file({"Car": lattice})
    Path("own.json").write_text(json.dumps(small_lattice_file()))
    command = f"plan map.yaml {ENDS} --params-file params.yaml"
    assert run(command)[0] == 0  # another id's files are not needed
    command += " --planner-id Car --one-way-zones ''"
    assert "lattice_filepath: /on/the/robot.json: No such file" in run(command)[2]
    assert run(f"{command} --lattice-filepath own.json")[0] == 0
    assert "params.yaml: Car.one_way_zones: /on/the/robot.geojson" in run("check params.yaml")[2]


def test_a_name_from_the_file_cannot_steer_the_terminal(run):
    our_file(**{"odd\x1b[2J": 1})
    assert "odd [2J" in run("check params.yaml")[1]
    our_file(route_graph="a\x1b[2J.json")
    assert "a [2J.json" in run("check params.yaml")[2]


def test_a_mask_that_the_file_names_is_not_overwritten(run):
    our_file(speed_mask="mask.yaml")
    before = Path("mask.png").read_bytes()
    status, _, err = run(f"plan map.yaml {ENDS} --params-file params.yaml --plot mask.png")
    assert (status, "would overwrite" in err, Path("mask.png").read_bytes()) == (2, True, before)
