"""The groups of settings, and what is derived from them."""

import inspect
from dataclasses import dataclass, replace

import pytest

from astar_planner import AStar, Costmap, GridMap, Robot, assembly
from astar_planner.assembly import build_costmap, build_planner, costmap_key, planner_key
from astar_planner.params.node_settings import MapSettings, NodeSettings
from astar_planner.planners.registry import PLANNERS, RegistryEntry, planners_by_setting
from astar_planner.settings import AStarSettings, CostmapSettings, Settings, setting

GRID, ROBOT = GridMap([[0]]), Robot(0.1)


def test_the_planner_setting_offers_the_registered_planners():
    assert Settings.rules()["planner"].words == ("auto", *PLANNERS)


@pytest.mark.parametrize("name", PLANNERS)
def test_a_planners_groups_match_its_constructor(name):
    entry = PLANNERS[name]
    parameters = inspect.signature(entry.planner_class).parameters
    assert {*entry.settings, "cost_weight"} == parameters.keys() & Settings.rules().keys()
    assert all(parameters[each].default == getattr(Settings, each) for each in entry.settings)


@pytest.mark.parametrize(
    ("change", "rebuilds_costmap", "rebuilds_planner"),
    [
        ({"robot_radius": 0.3}, True, False),
        ({"footprint_padding": 0.05}, True, False),
        ({"inflation_radius": 1.0}, True, False),
        ({"track_unknown_space": False}, True, False),
        ({"planner": "theta"}, False, True),
        ({"route_graph": "lanes.geojson"}, False, True),
        ({"cost_weight": 1.0}, False, True),
        ({"weight": 2.0}, False, True),
        ({"turning_radius": 1.0}, False, False),  # A* does not take it
        ({"tolerance": 1.0, "robot_base_frame": "base"}, False, False),
    ],
)
def test_a_change_rebuilds_only_what_uses_it(change, rebuilds_costmap, rebuilds_planner):
    both = NodeSettings(), NodeSettings(**change)
    before, after = (costmap_key(GRID, settings, MapSettings) for settings in both)
    assert (before != after) == rebuilds_costmap
    before, after = (planner_key(ROBOT, settings, replans=False) for settings in both)
    assert (before != after) == rebuilds_planner


@pytest.mark.parametrize(("padding", "rebuilds"), [("auto", True), (0.05, False)])
def test_a_new_resolution_rebuilds_the_costmap_if_the_padding_depends_on_it(padding, rebuilds):
    settings = Settings(footprint_padding=padding)
    assert (costmap_key(GRID, settings) != costmap_key(GridMap([[0]], 0.2), settings)) == rebuilds


def test_a_setting_added_to_the_costmaps_group_is_passed_on_and_rebuilds_it(monkeypatch):
    @dataclass(frozen=True)
    class Group(CostmapSettings):
        added: int = setting(1, "New", limits=(0, 9))

    @dataclass(frozen=True)
    class Extended(Group, Settings):
        pass

    monkeypatch.setattr(assembly, "CostmapSettings", Group)
    monkeypatch.setattr(assembly, "Costmap", lambda grid, robot, **options: options)
    assert build_costmap(GRID, Extended(added=2))["added"] == 2
    assert costmap_key(GRID, Extended(added=2)) != costmap_key(GRID, Extended())


def test_a_setting_added_to_a_planners_group_is_passed_on_and_rebuilds_it(monkeypatch):
    @dataclass(frozen=True)
    class Group(AStarSettings):
        added: int = setting(1, "New", limits=(0, 9))

    @dataclass(frozen=True)
    class Extended(Settings, Group):
        pass

    class NewAStar(AStar):
        def __init__(self, costmap, added, **options):
            super().__init__(costmap, **options)
            self.added = added

    monkeypatch.setitem(PLANNERS, "astar", RegistryEntry(NewAStar, (Group,)))
    settings = Extended(planner="astar", added=2)
    assert build_planner(Costmap(GRID, ROBOT), settings, False).added == 2
    assert planner_key(ROBOT, settings, False) != planner_key(
        ROBOT, replace(settings, added=3), False
    )
    assert planners_by_setting()["added"] == ["astar"]
