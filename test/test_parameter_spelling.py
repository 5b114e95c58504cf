"""Misspelt parameter names are refused, and names meant for others are not."""

from pathlib import Path

import pytest
import yaml
from test_nav2_parameters import COSTMAP, SECTIONS, flattened, planner, reader

from astar_planner.params.costmap_section import read_costmap
from astar_planner.params.node_settings import (
    SHARED_NAMES,
    FollowerNodeSettings,
    NodeSettings,
    SimulatorSettings,
    SourceSettings,
)
from astar_planner.params.planner_section import read_planners
from astar_planner.params.spelling import similar_names

NODES = NodeSettings, FollowerNodeSettings, SimulatorSettings
FOR_OTHERS = [
    *("use_sim_time", "start_type_description_service", "qos_overrides./tf.publisher.depth"),
    *("height", "speed", "state", "planners", "scan_topic2", "base_frame", "robot_id"),
    *("min_angular_vel", "max_linear_decel", "local_costmap.robot_radius"),
]


@pytest.mark.parametrize(
    ("group", "typed", "meant"),
    [
        (NodeSettings, "robot_raduis", "robot_radius"),
        (NodeSettings, "Robot-Raduis", "robot_radius"),
        (NodeSettings, "robot_radiuss", "robot_radius"),
        (NodeSettings, "robotradius", "robot_radius"),
        (NodeSettings, "tolerence", "tolerance"),
        (NodeSettings, "planer", "planner"),
        (NodeSettings, "wieght", "weight"),
        (NodeSettings, "observation_source", "observation_sources"),
        (FollowerNodeSettings, "desired_liner_vel", "desired_linear_vel"),
        (SimulatorSettings, "obstacels", "obstacles"),
    ],
)
def test_a_typo_is_refused_with_the_right_name(group, typed, meant):
    for beside in ({}, {meant: getattr(group, meant)}):
        with pytest.raises(ValueError, match=f"^{typed} must be spelt {meant}$"):
            reader({typed: 1} | beside).group(group)


def test_a_typo_within_a_section_is_refused():
    with pytest.raises(ValueError, match=r"scan\.claering must be spelt scan\.clearing"):
        reader({"scan": {"claering": False}}).under("scan").group(SourceSettings)
    with pytest.raises(ValueError, match=r"must be spelt GridBased\.tolerance"):
        planner("nav2_navfn_planner::NavfnPlanner", tolerence=1)


def test_the_section_of_a_sensor_that_is_not_in_use_passes():
    read = reader({"camera2": {"clearing": False}})
    assert read.under("camera1").group(SourceSettings) == SourceSettings()
    assert similar_names(["camera2.clearing"], read.names) == {}


@pytest.mark.parametrize("group", NODES)
def test_names_meant_for_others_pass(group):
    ours = {
        rule.ros_name or name: getattr(node, name)
        for node in (*NODES, group)
        for name, rule in node.rules().items()
    }
    assert reader(ours, dict.fromkeys(FOR_OTHERS, 1)).group(group) == group()


@pytest.mark.parametrize("group", NODES)
def test_our_own_files_get_no_warning(group):
    (read := reader()).group(group)
    files = list((Path(__file__).parents[1] / "config").glob("*.yaml"))
    sections = [yaml.safe_load(file.read_text()) for file in files if file.name != "fleet.yaml"]
    given = [each["/**"]["ros__parameters"] for each in sections]
    assert len(given) > 3
    assert similar_names({"use_sim_time"}.union(*given) - {"scan"} - SHARED_NAMES, read.names) == {}


@pytest.mark.parametrize(
    ("read_section", "section"),
    [(read_planners, SECTIONS["planner_server"]["ros__parameters"]), (read_costmap, COSTMAP)],
)
def test_nav2s_own_keys_get_no_warning(read_section, section):
    read_section(read := reader(section))
    assert similar_names(dict(flattened(section)), read.names) == {}


def test_a_name_that_is_further_off_gets_the_nearest_one():
    given = {"robot_rad": 1, "inflaton_raduis": 1, "something_else": 1}
    (read := reader(given)).group(NodeSettings)
    assert similar_names(given, read.names) == {
        "robot_rad": "robot_radius",
        "inflaton_raduis": "inflation_radius",
    }
