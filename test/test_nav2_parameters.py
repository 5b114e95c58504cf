"""Nav2's parameter file, as our settings."""

import json
from pathlib import Path

import pytest
import yaml
from scenes import floor
from shared_data import DATA, needs_data

from astar_planner import Costmap, GridMap, Robot
from astar_planner.assembly import build_costmap
from astar_planner.params.costmap_section import read_costmap
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.planner_section import read_planners
from astar_planner.ros.launch.nav2_parameters import allow_more_time, fill_in, use_our_plugin

HERE = Path(__file__).parent
SECTIONS = yaml.safe_load((HERE / "nav2_params.yaml").read_text())
COSTMAP = SECTIONS["global_costmap"]["global_costmap"]["ros__parameters"]


def flattened(section, prefix=""):
    for name, value in section.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def reader(*sections):
    values = {name: value for section in sections for name, value in flattened(section)}
    return ParameterReader(lambda name, _, default: values.get(name, default), values)


def planner(plugin, **given):
    return read_planners(reader({"GridBased": {"plugin": plugin, **given}})).planners["GridBased"]


@pytest.mark.parametrize("separator", ["::", "/"])
@pytest.mark.parametrize(
    ("plugin", "given", "expected"),
    [
        ("navfn_planner NavfnPlanner", {}, {"planner": "auto", "tolerance": 0.5, "cost_weight": 4}),
        (
            "navfn_planner NavfnPlanner",
            {"planner": "astar", "tolerance": 1},
            {"planner": "astar", "tolerance": 1},
        ),
        ("smac_planner SmacPlanner2D", {}, {"tolerance": 0.125, "cost_weight": 1, "timeout": 2}),
        ("smac_planner SmacPlanner2D", {"cost_travel_multiplier": 3}, {"cost_weight": 3}),
        (
            "theta_star_planner ThetaStarPlanner",
            {"w_euc_cost": 4.0},
            {"cost_weight": 0.5, "tolerance": 0},
        ),
        (
            "smac_planner SmacPlannerHybrid",
            {},
            {
                "planner": "hybrid",
                "turn_in_place": False,
                "allow_reverse": False,
                "turning_radius": 0.4,
                "timeout": 5,
            },
        ),
        (
            "smac_planner SmacPlannerHybrid",
            {"motion_model_for_search": "REEDS_SHEPP", "cost_penalty": 1.3, "smooth_path": False},
            {"allow_reverse": True, "cost_weight": 1.3, "smooth": False},
        ),
        (
            "smac_planner SmacPlannerLattice",
            {"allow_reverse_expansion": True},
            {"turning_radius": 0.5, "turn_in_place": False, "allow_reverse": True},
        ),
    ],
)
def test_plugins_keep_their_settings_and_nav2s_defaults(plugin, given, expected, separator):
    settings = planner("nav2_" + plugin.replace(" ", separator), **given).settings
    assert {name: getattr(settings, name) for name in expected} == expected


@needs_data
def test_a_lattice_file_gives_the_motion_model():
    files = sorted((DATA / "kinematic/nav2_lattice").rglob("*.json"))
    assert files
    for file in files:
        metadata = json.loads(file.read_text())["lattice_metadata"]
        settings = planner(
            "nav2_smac_planner::SmacPlannerLattice", lattice_filepath=str(file)
        ).settings
        assert settings.turning_radius == metadata["turning_radius"]
        assert settings.turn_in_place == (metadata["motion_model"] != "ackermann")
        assert (settings.planner, settings.lattice_filepath) == ("lattice", str(file))


@pytest.mark.parametrize(
    ("plugin", "given", "words"),
    [
        ("acme::Planner", {}, "GridBased.plugin is 'acme::Planner'"),
        (
            "nav2_smac_planner::SmacPlannerHybrid",
            {"minimum_turning_radius": -1},
            "GridBased.minimum_turning_radius",
        ),
        (
            "nav2_smac_planner::SmacPlannerHybrid",
            {"minimum_turning_radius": float("nan")},
            "GridBased.minimum_turning_radius",
        ),
        (
            "nav2_smac_planner::SmacPlannerLattice",
            {"lattice_filepath": __file__},
            "GridBased.lattice_filepath",
        ),
    ],
)
def test_a_bad_planner_is_refused_by_name(plugin, given, words):
    with pytest.raises(ValueError, match=words):
        planner(plugin, **given)


def test_planner_ids_that_name_one_lane_graph_share_it(tmp_path):
    nodes = [
        {"properties": {"id": x}, "geometry": {"type": "Point", "coordinates": [x, 0]}}
        for x in (0, 1)
    ]
    lane = {"properties": {"startid": 0, "endid": 1}, "geometry": None}
    common, other = tmp_path / "common.geojson", tmp_path / "other.geojson"
    for file in (common, other):
        file.write_text(json.dumps({"features": [*nodes, lane]}))
    navfn = {"plugin": "nav2_navfn_planner::NavfnPlanner"}
    sections = {"A": navfn, "B": navfn | {"route_graph": str(other)}, "C": navfn}
    server = {"planner_plugins": list(sections), "route_graph": str(common)}
    a, b, c = (
        choice.site.lanes for choice in read_planners(reader(server, sections)).planners.values()
    )
    assert a is c
    assert b not in (a, None)


def test_the_stock_ids_are_always_served():
    section = SECTIONS["planner_server"]["ros__parameters"]
    ids = ["", "GridBased", "Car", "car"]
    assert list(map(read_planners(reader(section)).resolve, ids)) == [
        "GridBased",
        "GridBased",
        "Car",
        None,
    ]
    only_a_car = read_planners(reader(section, {"planner_plugins": ["Car"]}))
    assert list(map(only_a_car.resolve, ids)) == ["Car", "Car", "Car", None]


def test_layers_become_settings_and_sources():
    voxels = {
        "plugin": "nav2_costmap_2d::VoxelLayer",
        "z_voxels": 20,
        "z_resolution": 0.05,
        "observation_sources": "front",
        "front": {"topic": "/points", "data_type": "PointCloud2", "max_obstacle_height": 2},
    }
    section = read_costmap(
        reader(COSTMAP, {"plugins": [*COSTMAP["plugins"], "voxels"], "voxels": voxels})
    )
    settings, (lidar, camera) = section.settings, section.sources.values()
    assert (settings.robot_radius, settings.inflation_radius, section.map_topic) == (
        0.22,
        0.7,
        "map",
    )
    assert (lidar.topic, lidar.clearing, lidar.inf_is_valid) == ("scan", True, False)
    assert (camera.topic, camera.clearing, camera.max_obstacle_height) == ("/points", False, 0.8)
    assert (lidar.layer, camera.layer) == (0, 1)
    assert (section.keep_out.is_enabled, section.keep_out.lethal_override_cost) == (True, 200)
    wider = {"plugin": "nav2_costmap_2d::InflationLayer", "inflation_radius": 1.0}
    twice = read_costmap(reader(COSTMAP, {"filters": ["keepout_filter", "wider"], "wider": wider}))
    assert twice.settings.inflation_radius == 1
    bare = read_costmap(reader(COSTMAP, {"plugins": ["walls"], "filters": [""]}))
    assert (bare.settings.inflation_radius, bare.sources, bare.keep_out) == (0, {}, None)


@pytest.mark.parametrize(
    ("plugin", "backs_out", "rotation_penalty"),
    [
        ("nav2_navfn_planner::NavfnPlanner", True, 2.5),
        ("nav2_smac_planner::SmacPlanner2D", True, 2.5),
        ("nav2_theta_star_planner::ThetaStarPlanner", True, 2.5),
        ("nav2_smac_planner::SmacPlannerHybrid", False, 2.5),
        ("nav2_smac_planner::SmacPlannerLattice", False, 5),
    ],
)
def test_reversing_and_turning_are_as_given_or_else_suit_the_plugin(
    plugin, backs_out, rotation_penalty
):
    default = planner(plugin).settings
    assert (default.allow_reverse, default.allow_reverse_escape) == (False, backs_out)
    assert default.rotation_penalty == rotation_penalty
    given = planner(plugin, allow_reverse_escape=not backs_out, rotation_penalty=7).settings
    assert (given.allow_reverse_escape, given.rotation_penalty) == (not backs_out, 7)


@pytest.mark.parametrize(
    ("given", "padding", "inflation"),
    [
        ({}, 0.01, 0.55),  # Nav2's defaults
        ({"footprint_padding": 0, "inflation_layer.inflation_radius": 0.6}, 0, 0.6),
        ({"footprint_padding": "auto", "inflation_layer.inflation_radius": "auto"}, 0.0145, 0.83),
        ({"inflation_layer.inflation_radius": "auto", "second.inflation_radius": 0.8}, 0.01, 0.83),
        ({"inflation_layer.inflation_radius": "auto", "second.inflation_radius": 0.9}, 0.01, 0.9),
    ],
)
def test_padding_and_inflation_are_as_given_or_else_nav2s(given, padding, inflation):
    layers = {
        "plugins": ["static_layer", "inflation_layer", "second"],
        "second": {"plugin": "nav2_costmap_2d::InflationLayer", "inflation_radius": 0.1},
    }
    settings = read_costmap(reader({"robot_radius": 0.5}, layers, given)).settings
    data = floor(4, 4)
    data[40, 40] = 100
    grid = GridMap(data)
    expected = Costmap(grid, Robot(0.5, padding=padding), inflation, cost_scaling_factor=10)
    costmap = build_costmap(grid, settings)
    assert costmap.robot.padding == pytest.approx(padding)
    assert (costmap.costs == expected.costs).all()


def test_without_a_file_it_acts_as_with_a_stock_one():
    section = read_costmap(reader())
    assert [(source.topic, source.clearing) for source in section.sources.values()] == [
        ("scan", True)
    ]
    assert (section.settings.track_unknown_space, section.settings.robot_radius) == (True, 0.22)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"lidar.plugin": "nav2_costmap_2d::RangeSensorLayer"},
            "'lidar' .nav2_costmap_2d::RangeSensorLayer",
        ),
        ({"speed_filter.plugin": "nav2_costmap_2d::BinaryFilter"}, "BinaryFilter"),
        ({"speed_filter.plugin": "nav2_costmap_2d::KeepoutFilter"}, "a second .*'speed_filter'"),
        ({"plugins": ["walls", "mystery"]}, "'mystery' .no plugin given"),
        ({"walls.enabled": False}, "without a static layer"),
        ({"rolling_window": True}, "rolling_window"),
        ({"trinary_costmap": False}, "trinary_costmap"),
        ({"berth.inflate_unknown": True}, "berth.inflate_unknown"),
        ({"use_maximum": True}, "use_maximum"),
        ({"unknown_cost_value": 50}, "unknown_cost_value"),
        ({"walls.footprint_clearing_enabled": True}, "walls.footprint_clearing_enabled"),
        ({"lidar.combination_method": 2}, "lidar.combination_method"),
        ({"lidar.front.observation_persistence": 0.5}, "lidar.front.observation_persistence"),
        ({"lidar.plugin": "nav2_costmap_2d::VoxelLayer", "lidar.mark_threshold": 1}, "mark_thr"),
        ({"berth.custom_inscribed_radius": 0.4}, "berth.custom_inscribed_radius"),
        ({"lidar.front.transport_type": "zstd"}, "lidar.front.transport_type"),
        ({"speed_filter.enable_path_lookahead": True}, "enable_path_lookahead"),
    ],
)
def test_what_cannot_be_reproduced_is_named(change, words):
    with pytest.raises(ValueError, match=f"{words}.*Use the plugin astar_planner::Planner"):
        read_costmap(reader(COSTMAP, change))


@pytest.mark.parametrize("unknown", [255, -1])
def test_upstreams_defaults_may_be_spelt_out(unknown):
    defaults = {"unknown_cost_value": unknown, "use_maximum": False, "lidar.combination_method": 1}
    assert read_costmap(reader(COSTMAP, defaults)) == read_costmap(reader(COSTMAP))


def test_a_threshold_over_100_is_clamped():
    section = read_costmap(reader(COSTMAP, {"lethal_cost_threshold": 253}))
    assert section.settings.lethal_cost_threshold == 100


def test_inflating_around_unknown_space_gives_it_the_costs_of_an_obstacle():
    settings = read_costmap(reader(COSTMAP, {"berth.inflate_around_unknown": True})).settings
    unknown, occupied = floor(4, 4), floor(4, 4)
    unknown[30:50, 30:50], occupied[30:50, 30:50] = -1, 100
    costmap, expected = (build_costmap(GridMap(data), settings) for data in (unknown, occupied))
    assert (costmap.seen_by(costmap.robot, allow_unknown=True).terrain == expected.terrain).all()


def in_every_layout(node, values):
    section = {"ros__parameters": values}
    return [
        {node: section},
        {f"/**/{node}": section},
        {"/**": {node: section}},
        {"robot1": {node: section}},
        {"/**": section},
    ]


@pytest.mark.parametrize("layout", range(5))
@pytest.mark.parametrize(("given", "expected"), [(500, 500), (20, 200)])
def test_the_servers_timeout_is_raised_where_the_user_has_set_it(layout, given, expected):
    sections = in_every_layout("bt_navigator", {"default_server_timeout": given})[layout]
    allow_more_time(sections)
    assert sections == in_every_layout("bt_navigator", {"default_server_timeout": expected})[layout]


def test_a_file_without_a_timeout_gets_one_and_placeholders_are_filled_in():
    sections = {"a": {"ros__parameters": {"b": "WORD", "c": "other"}}}
    allow_more_time(sections)
    fill_in(sections, {"WORD": False})
    assert sections == {
        "a": {"ros__parameters": {"b": False, "c": "other"}},
        "bt_navigator": {"ros__parameters": {"default_server_timeout": 200}},
    }


@pytest.mark.parametrize("layout", range(5))
def test_the_plugin_replaces_only_nav2s_own_planners(layout):
    navfn, car = "nav2_navfn_planner/NavfnPlanner", "nav2_smac_planner::SmacPlannerHybrid"
    values = {
        "planner_plugins": ["A", "B", "C"],
        "A": {"plugin": navfn, "tolerance": 1},
        "B.plugin": car,
        "C": {"plugin": "acme::Planner"},
    }
    sections = in_every_layout("planner_server", values)[layout]
    use_our_plugin(sections)
    expected = {
        "planner_plugins": ["A", "B", "C"],
        "A": {"plugin": "astar_planner::Planner", "replaces": navfn, "tolerance": 1},
        "B.plugin": "astar_planner::Planner",
        "B.replaces": car,
        "C": {"plugin": "acme::Planner"},
    }
    assert sections == in_every_layout("planner_server", expected)[layout]


@pytest.mark.parametrize(
    ("section", "tolerance"), [(None, 0.5), ({}, 0.5), ({"GridBased": {"tolerance": 1}}, 1)]
)
def test_the_plugin_replaces_the_navfn_that_nav2_assumes(section, tolerance):
    sections = {} if section is None else {"planner_server": {"ros__parameters": section}}
    use_our_plugin(sections)
    values = sections["planner_server"]["ros__parameters"]
    assert values["GridBased.plugin"] == "astar_planner::Planner"
    choice = read_planners(reader(values)).planners["GridBased"]
    assert (choice.settings.cost_weight, choice.settings.tolerance) == (4, tolerance)
