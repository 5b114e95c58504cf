"""How fleet_node reads its parameters."""

from pathlib import Path

import pytest

from astar_planner import Pose, Robot
from astar_planner.params.fleet_settings import read_fleet_node
from astar_planner.params.parameter_file import flattened, parameters_for
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.verbatim_yaml import read_sections

SQUARE = "[[1, 1], [-1, 1], [-1, -1], [1, -1]]"


def read(given):
    return read_fleet_node(
        ParameterReader(lambda name, _, default: given.get(name, default), given)
    )


def test_a_robots_own_values_replace_the_shared_ones():
    shared = {"robots": ["a", "/site/b"], "footprint": SQUARE, "desired_linear_vel": 1}
    robots = read(shared | {"site.b.robot_radius": 0.3, "a.first_goal": [1, 2, 3]}).robots
    assert robots["a"].robot.shape.radius == 1
    assert robots["a"].first_goal == Pose(1, 2, 3)
    assert robots["site/b"].robot[:2] == (Robot(radius=0.3), 1.0)
    assert robots["site/b"].namespace == "/site/b"


def test_the_example_file_is_valid():
    sections = read_sections(Path(__file__).parents[1] / "config/fleet.yaml")
    robots = read(flattened(parameters_for(sections, "fleet_node"))).robots
    assert [entry.robot.speed for entry in robots.values()] == [0.22, 0.22, 1.2]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"robots": []}, "robots must list"),
        ({"robots": ["a b"]}, "'a b' is not a ROS namespace"),
        ({"robots": ["a", "/a"]}, "robots has a twice"),
        ({"a.footprint": "square"}, "a.footprint must look like"),
        ({"a.first_goal": "dock"}, "a.first_goal must be"),
        ({"a.robot_raduis": 1}, "must be spelt a.robot_radius"),
        ({"path_output": "nav2"}, "path_output must be 'plan' or 'follow_path'"),
        ({"route_graph": "missing.geojson"}, "route_graph: "),
        ({"one_way_zones": "missing.geojson"}, "one_way_zones: "),
        ({"keep_to": "centre"}, "keep_to must be"),
    ],
)
def test_a_bad_value_is_refused_by_name(given, words):
    with pytest.raises(ValueError, match=words):
        read({"robots": ["a"]} | given).load_site()
