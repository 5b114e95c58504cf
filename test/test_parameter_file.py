"""Parameter files as the launch files read and rewrite them, and typed values as nodes get them."""

import json
import re

import pytest
import yaml
from scenes import small_lattice_file
from test_nav2_parameters import HERE, planner, reader

from astar_planner import MapError
from astar_planner.params.node_settings import NodeSettings
from astar_planner.params.parameter_file import parameters_for
from astar_planner.params.verbatim_yaml import read_sections, saved
from astar_planner.ros.launch.nav2_parameters import allow_more_time, fill_in

HEAD = "planner_node:\n  ros__parameters:\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (path := tmp_path / "mes paramètres.yaml").write_bytes(text.encode(encoding))
        return read_sections(path, **options)

    return read


@pytest.mark.parametrize(
    "value",
    [
        *("5e-2", "'5e-2'", "1", "1.0", "'0.3'", "010", "1_000", "1:30", "2024-01-01", "-.5"),
        *("True", "y", "'y'", "'true'", "~", "=", "''", "[]", "/maps/été.yaml"),
        "'$(find-pkg-share a)/" + "é " * 60 + "'",
    ],
)
def test_a_copy_keeps_each_values_spelling_and_quotes(read, value):
    text = f"{HEAD}    on: {value}\n"
    assert saved(read(text)).read_text(encoding="utf-8") == text


@pytest.mark.parametrize("value", ['"12"', "!!str 12", ">-\n      12"])
def test_any_way_to_say_text_stays_text(read, value):
    assert saved(read(f"{HEAD}    a: {value}\n")).read_text() == f"{HEAD}    a: '12'\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{HEAD}    a: 1\n    b: 2\n".replace("\n", "\r\n"), "utf-8-sig"),
        (f"# é\n{HEAD}    a: 1\n    b: 2", "utf-16"),
        (f"{HEAD}    a:\t1\t# metres\n    b: 2 \t\n", "utf-8"),
        (f"{HEAD}    a: 1\n    b: 0\n{HEAD}    b: 2\n", "utf-8"),
        (f"---\n{HEAD}    a: 1\n---\n/{HEAD}    b: 2\n---\n", "utf-8"),
        (f"base: &base {{a: 1, b: 0}}\n{HEAD}    b: 2\n    <<: *base\n", "utf-8"),
    ],
)
def test_a_file_as_people_save_it(read, text, encoding):
    assert parameters_for(read(text, encoding), "planner_node") == {"a": "1", "b": "2"}


def test_the_follower_gets_the_planners_body(read):
    own = "follower_node:\n  ros__parameters: {robot_base_frame: b}"
    sections = read(f"{HEAD}    {{robot_radius: 5e-1, robot_base_frame: a, planner: jps}}\n{own}")
    expected = {"robot_radius": "5e-1", "footprint": "", "robot_base_frame": "b"}
    assert parameters_for(sections, "follower_node") == expected


@pytest.mark.parametrize(
    "names",
    [
        "/**/planner_node",
        "/*/planner_node",
        "/a/planner_node",
        "a planner_node",
        "/** planner_node",
    ],
)
def test_the_follower_gets_the_planners_footprint_however_its_section_is_named(read, names):
    text = "ros__parameters: {footprint: F}"
    for name in reversed(names.split()):
        text = f"'{name}': {{{text}}}"
    sections = read(text + "\n/b/planner_node: {ros__parameters: {footprint: other}}")
    assert parameters_for(sections, "follower_node", "/a") == {"footprint": "F"}


@pytest.mark.parametrize("name", ["/**", "planner_node"])
def test_a_radius_is_not_overruled_by_the_footprint_of_the_robots_file(read, name):
    for given, footprint in [("robot_radius: 1", ""), ("robot_radius: 1, footprint: F", "F")]:
        sections = read(f"{name}:\n  ros__parameters: {{{given}}}")
        for node in ("planner_node", "follower_node"):
            assert parameters_for(sections, node) == {"robot_radius": "1", "footprint": footprint}


def test_nav2s_copy_differs_only_where_it_is_meant_to(read):
    text = (HERE / "nav2_params.yaml").read_text()
    text = "planner_server: {ros__parameters: {replaced: 1}}\n" + text
    sections, expected = read(text, join_repeats=False), yaml.safe_load(text)
    for each in (sections, expected):
        allow_more_time(each)
        fill_in(each, {"KEEPOUT_ZONE_ENABLED": False})
    assert yaml.safe_load(saved(sections).read_bytes()) == expected


@pytest.mark.parametrize("value", ["5e2", '"500"', "500.0"])
def test_a_longer_server_timeout_stays_as_the_integer_that_nav2_wants(read, value):
    sections = read(f"bt_navigator:\n  ros__parameters:\n    default_server_timeout: {value}")
    allow_more_time(sections)
    assert saved(sections).read_text().endswith(": 500\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEAD}\ta: 1", "line 3: found character '\\t'"),
        (f"{HEAD}    a: [1", "not valid YAML at line 3"),
        (f"{HEAD}    [a]: 1", "line 3 has no name"),
        (f"{HEAD}    a: é", "not UTF-8"),
        ("robot_radius=0.3", "no sections"),
    ],
)
def test_a_bad_file_is_named(read, text, cause):
    with pytest.raises(MapError, match=f"paramètres.yaml: .*{re.escape(cause)}"):
        read(text, "latin-1")


@pytest.mark.parametrize("text", [HEAD, "planner_node:", HEAD.replace("__", "_") + "    a: 1"])
def test_a_section_without_parameters_is_named(read, text):
    with pytest.raises(ValueError, match="planner_node needs 'ros__parameters:'"):
        parameters_for(read(text), "planner_node")


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("robot_radius", "5e-2", 0.05),
        ("robot_radius", " 0.3", 0.3),
        ("robot_radius", 1, 1.0),
        ("lethal_cost_threshold", "50.0", 50),
        ("footprint_padding", "Auto", "auto"),
        ("allow_unknown", "False", False),
        ("planner", "AStar", "astar"),
        ("planner", "DStar-Lite", "dstar_lite"),
        ("goal_heading_mode", "all_direction", "ALL_DIRECTION"),
        ("robot_base_frame", "1", "1"),
        ("robot_base_frame", "Base-Link", "Base-Link"),
    ],
)
def test_a_value_as_people_type_it(name, typed, meant):
    assert repr(getattr(reader({name: typed}).group(NodeSettings), name)) == repr(meant)


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("robot_radius", "0,3", "robot_radius must be a number from 0 to 100 m, got '0,3'"),
        ("allow_unknown", "maybe", "true or false"),
        ("lethal_cost_threshold", "0.65", "a whole number"),
        ("Robot_Radius", 0.3, "Robot_Radius must be spelt robot_radius"),
        ("robot-radius", 0.3, "must be spelt robot_radius"),
    ],
)
def test_a_value_that_is_unclear_is_refused(name, typed, cause):
    with pytest.raises(ValueError, match=cause):
        reader({name: typed}).group(NodeSettings)


def test_a_lattice_file_as_people_save_it(tmp_path, monkeypatch):
    def settings_for(model):
        document = small_lattice_file(json.loads(model), turning_radius="45e-2")
        text = json.dumps(document, indent=1).replace("\n", "\r\n")
        (tmp_path / "é a.json").write_text(text, encoding="utf-8-sig")
        plugin = "nav2_smac_planner::SmacPlannerLattice"
        return planner(plugin, lattice_filepath="~/é a.json").settings

    monkeypatch.setenv("HOME", str(tmp_path))
    settings = settings_for('"Diff"')
    assert (settings.turning_radius, settings.turn_in_place) == (0.45, True)
    for model in ('"differential"', "null"):
        with pytest.raises(ValueError, match=r"lattice_filepath: .*motion_model must be"):
            settings_for(model)
