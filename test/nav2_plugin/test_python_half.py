"""The plugin's Python half, on costmaps made by Nav2's rules."""

import gc
import itertools
import json
import math
import weakref

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from astar_planner import AStar, Costmap, DStarLite, GridMap, Pose, Robot
from astar_planner.navigation.multi_goal import MultiGoalPlanner
from astar_planner.ros.nav2.error_codes import GoalError
from astar_planner.ros.plugin.planner_plugin import PlannerPlugin

CELL, PADDING = 0.05, 0.01
DISC = tuple((0.22 * math.cos(a), 0.22 * math.sin(a)) for a in np.arange(16) * math.tau / 16)
CART = ((0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25))
_addresses = itertools.count()


class StockServer:
    """An 8 x 6 m floor. `marks` are the layers' costs before inflation."""

    def __init__(self, footprint=DISC, **parameters):
        self.marks, self.origin = np.zeros((120, 160), np.uint8), (0.0, 0.0)
        self.footprint, self.address, self.now = footprint, next(_addresses), 0.0
        self.plugin = self.add_plugin(**parameters)

    def add_plugin(self, **parameters):
        values = {f"GridBased.{name}": value for name, value in parameters.items()}
        return PlannerPlugin("GridBased", values, self.address)

    @property
    def padded(self):
        return np.add(self.footprint, PADDING * np.sign(self.footprint))

    def costs(self):
        if not (self.marks == 254).any():
            return self.marks.copy()
        beyond = distance_transform_edt(self.marks != 254) * CELL
        is_near = beyond <= 0.7
        beyond -= Robot(footprint=self.padded).radius
        inflated = np.where(beyond <= 0, 253, 252 * np.exp(-3 * beyond) * is_near).astype(np.uint8)
        return np.where((self.marks == 255) & (inflated == 253), 253, self.marks.clip(inflated))

    def plan(self, *poses, plugin=None, is_cancelled=lambda: False):
        plugin, costs = plugin or self.plugin, self.costs()
        self.now += 1
        corners = self.footprint, tuple(map(tuple, self.padded.tolist()))
        plugin.read_costmap(costs.data, costs.shape, CELL, self.origin, *corners)
        costs[:] = 254  # the costmap's lock is free again, so its memory may change
        return np.frombuffer(plugin.plan(poses, self.now, is_cancelled)).reshape(-1, 3)

    def failure(self, *poses, **options):
        with pytest.raises(GoalError) as caught:
            self.plan(*poses, **options)
        return caught.value.code, str(caught.value)

    def is_path_valid(self, path):
        """Nav2's service: the centre's cell for a disc, or else the cells of the outline."""
        costs = self.costs()

        def cell(x, y):
            return np.floor((np.array([y, x]) - self.origin[::-1]) / CELL).astype(int)

        if self.footprint == DISC:
            return not any(costs[tuple(cell(x, y))] in (253, 254) for x, y, _ in path)
        for x, y, yaw in path:
            placed = self.padded @ (1, 1j) * np.exp(1j * yaw) + complex(x, y)
            ends = [cell(corner.real, corner.imag) for corner in placed]
            for a, b in zip(ends, ends[1:] + ends[:1], strict=True):
                rows, columns = np.linspace(a, b, np.abs(a - b).max() + 1).round().astype(int).T
                if (costs[rows, columns] == 254).any():
                    return False
        return True

    def keeps_the_body_clear(self, path):
        shape = {"radius": 0.22} if self.footprint == DISC else {"footprint": self.footprint}
        grid = GridMap(self.marks == 254, CELL, Pose(*self.origin))
        return Costmap(grid, Robot(**shape, padding=PADDING - 1e-9)).is_path_valid(path)


START, GOAL = (1.0, 3.0, 0.0), (7.0, 3.0, 0.0)


@pytest.mark.parametrize("footprint", [DISC, CART], ids=["disc", "cart"])
@pytest.mark.parametrize("seed", range(3))
def test_paths_on_a_changing_costmap_pass_the_stock_check_and_ours(footprint, seed):
    rng, server = np.random.default_rng(seed), StockServer(footprint)
    server.plugin = server.add_plugin(cost_travel_multiplier=0.2, tolerance=0)
    for _ in range(12):
        server.marks[:] = 0
        for column in (45, 80, 115):
            row, height = rng.integers(25, 60), rng.integers(1, 36)
            server.marks[row : row + height, column : column + rng.integers(1, 6)] = 254
        server.origin = tuple(rng.choice([0, 0, 0, 0.15, -0.2], 2))  # a window that rolls
        path = server.plan(START, GOAL)
        assert path[[0, -1]] == pytest.approx(np.array([START, GOAL]))
        assert server.is_path_valid(path)
        assert server.keeps_the_body_clear(path)


def test_a_cart_passes_a_door_with_less_to_spare_than_the_stock_check_needs():
    server = StockServer(((0.4, 0.26), (-0.3, 0.26), (-0.3, -0.26), (0.4, -0.26)))
    server.marks[:55, 80] = server.marks[66:, 80] = 254  # 0.55 m
    assert server.keeps_the_body_clear(server.plan((1, 3.025, 0), (7, 3.025, 0)))


@pytest.mark.parametrize("footprint", [DISC, CART], ids=["disc", "cart"])
def test_a_layers_own_costs_count_with_no_obstacle_near(footprint):
    server = StockServer(footprint, switch_margin=100)
    assert np.ptp(server.plan(START, GOAL)[:, 1]) < 1e-9
    server.marks[30:, 78:82] = 253  # across the route that it would keep
    assert server.plan(START, GOAL)[:, 1].min() < 1.5
    server.marks[30:, 60:100] = 250
    assert server.plan(START, (7, 3.1, 0))[:, 1].min() < 1.5


def test_a_closed_cell_with_no_obstacle_near_is_blamed_on_its_layer():
    server = StockServer(tolerance=0)
    server.marks[40:80, 120:] = 253
    assert "a layer of the costmap gives cost 253" in server.failure(START, GOAL)[1]


def test_a_kept_route_is_given_up_once_the_stock_check_may_refuse_it():
    refused = 0
    for y in np.arange(3, 3.05, 0.005):
        server, ends = StockServer(CART, cost_travel_multiplier=0), [(1, y, 0), (7, y + 1, 0)]
        old = server.plan(*ends)
        for column in range(70, 90):  # the posts nearest its side that the body still clears
            row = int(np.interp(column * CELL, *old[:, :2].T) / CELL)
            while server.marks[row, column] != 254:
                server.marks[row := row + 1, column] = 254
                server.marks[row, column] *= server.keeps_the_body_clear(old)
        refused += not server.is_path_valid(old)
        assert server.is_path_valid(server.plan(*ends))
    assert refused


def test_a_waypoint_whose_heading_was_left_unset_is_passed_in_a_corridor():
    server = StockServer(CART)
    server.marks[:51] = server.marks[65:] = 254
    start = 7, 2.9, math.pi
    assert server.keeps_the_body_clear(server.plan(start, (4, 2.9, 0)))
    assert server.failure(start, (4, 2.9, 0.1))[0] == "NO_VALID_PATH"


def test_unknown_space_is_crossed_only_if_allowed_and_instances_share_a_costmap():
    server = StockServer()
    careful = server.add_plugin(allow_unknown=False)
    assert len(server.plan(START, GOAL, plugin=careful))
    server.marks[:, 78:82] = 255
    assert len(server.plan(START, GOAL))
    assert server.failure(START, GOAL, plugin=careful)[0] == "NO_VALID_PATH"
    server.marks[:, 78:82] = 0
    assert len(server.plan(START, GOAL, plugin=careful))


def test_it_takes_in_only_what_has_changed(monkeypatch):
    server, patches = StockServer(), []
    server.marks = np.zeros((700, 160), np.uint8)
    server.plan(START, GOAL)
    update = Costmap.update_costs
    monkeypatch.setattr(Costmap, "set_layers", None)
    monkeypatch.setattr(
        Costmap,
        "update_costs",
        lambda *given: (patches.append((*given[1:3], given[3].shape)), update(*given)),
    )
    server.marks[10:12, 20:23] = server.marks[650, 100] = 40
    server.plan(START, GOAL)
    server.plan(START, GOAL)
    assert sorted(patches) == [(20, 10, (2, 3)), (100, 650, (1, 1))]


def test_a_resized_map_and_a_new_footprint_take_effect():
    server = StockServer()
    assert server.failure(START, (9, 3, 0))[0] == "GOAL_OUTSIDE_MAP"
    server.marks = np.zeros((120, 200), np.uint8)
    server.marks[:55, 80] = server.marks[65:, 80] = 254  # a door of 0.5 m
    assert server.keeps_the_body_clear(server.plan(START, (9, 3, 0)))
    server.footprint = CART
    assert server.failure(START, (9, 3, 0))[0] == "NO_VALID_PATH"


@pytest.mark.parametrize("rolls", [False, True])
def test_each_leg_keeps_its_route_when_another_becomes_slightly_better(rolls):
    server, middle = StockServer(switch_margin=5), (4.0, 3.0, 0.0)

    def sides():
        first = server.plan(START, middle)
        second = server.plan(tuple(first[-1]), GOAL)
        return [np.sign((leg[:, 1] - 3).mean()) for leg in (first, second)]

    server.marks[53:66, [50, 110]] = 254
    assert sides() == [1, 1]
    server.marks[:] = 0
    server.marks[55:68, [50, 110]] = 254
    server.origin = (CELL * rolls, 0.0)
    assert sides() == [1, 1]
    server.plugin = server.add_plugin()
    assert sides() == [-1, -1]


def test_d_star_lite_takes_over_once_a_goal_is_asked_for_again(monkeypatch):
    server, used = StockServer(), []
    for kind in (AStar, DStarLite):

        def plan(planner, *arguments, original=kind.plan):
            used.append(type(planner))
            return original(planner, *arguments)

        monkeypatch.setattr(kind, "plan", plan)
    for goal in (GOAL, GOAL, GOAL, (6, 5, 0)):
        server.plan(START, goal)
    assert used == [AStar, DStarLite, DStarLite, AStar]


@pytest.mark.parametrize("footprint", [DISC, CART], ids=["disc", "cart"])
def test_a_start_that_overlaps_a_little_is_left(footprint):
    server = StockServer(footprint)
    server.marks[:, :10] = 254
    start = (0.5 + (0.215 if footprint == DISC else 0.295), 3.0, 0.0)
    assert server.keeps_the_body_clear(server.plan(start, GOAL))
    assert server.failure((0.2, 3, 0), GOAL) == (
        "NO_VALID_PATH",  # and so the tree tries its recoveries
        "the start (0.2, 3) is on an obstacle",
    )


def test_it_keeps_to_lanes(tmp_path):
    corners = [(1, 3), (1, 5), (7, 5), (7, 3)]
    features = [
        {"properties": {"id": i}, "geometry": {"type": "Point", "coordinates": corner}}
        for i, corner in enumerate(corners)
    ] + [
        {
            "properties": {"id": 10 + i, "startid": i, "endid": i + 1},
            "geometry": {"type": "MultiLineString"},
        }
        for i in range(3)
    ]
    file = tmp_path / "lanes.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert StockServer(route_graph=str(file)).plan(START, GOAL)[:, 1].max() > 4.9


def test_it_keeps_to_one_side_and_docks():
    poses = StockServer(keep_to="right", approach_distance=1.0).plan(START, GOAL)
    assert poses[:, 1].min() < 1.7
    assert poses[-20:, 1:] == pytest.approx(np.tile(GOAL[1:], (20, 1)))


def test_a_failure_ends_only_its_own_goal(monkeypatch, capsys):
    server = StockServer()
    assert server.failure(START, GOAL, is_cancelled=lambda: True)[0] == "CANCELLED"
    assert server.failure(START, (math.nan, 3, 0))[0] == "GOAL_OUTSIDE_MAP"
    assert server.failure((1, 3, math.inf), GOAL)[0] == "START_OUTSIDE_MAP"
    assert server.failure(START, GOAL, (50, 3, 0))[1].startswith("goal 2 of 2: the goal (50, 3)")
    for owner, method in [(MultiGoalPlanner, "legs"), (Costmap, "update_costs")]:
        with monkeypatch.context() as patch:
            patch.setattr(owner, method, lambda *_: 1 / 0)
            server.marks[40 : 70 + len(method), 80] = 254
            code, reason = server.failure(START, GOAL)
        assert (code, reason[:28]) == ("UNKNOWN", "unexpected ZeroDivisionError")
        assert "Traceback" in capsys.readouterr().err
        assert server.keeps_the_body_clear(server.plan(START, GOAL))


def test_a_first_costmap_that_fails_to_load_is_loaded_again(monkeypatch):
    server = StockServer()
    server.marks[40:80, 80] = 254
    with monkeypatch.context() as patch:
        patch.setattr(Costmap, "set_layers", lambda *_: 1 / 0)
        assert server.failure(START, GOAL)[0] == "UNKNOWN"
    assert server.keeps_the_body_clear(server.plan(START, GOAL))


def test_cleanup_frees_the_costmap_at_once(monkeypatch):
    server, costmaps, set_layers = StockServer(), [], Costmap.set_layers
    monkeypatch.setattr(
        Costmap, "set_layers", lambda *given: (costmaps.append(given[0]), set_layers(*given))
    )
    server.plan(START, GOAL)
    server.plan(START, GOAL)
    field = weakref.ref(costmaps.pop().field)
    gc.disable()
    try:
        server.plugin = None
        assert field() is None
    finally:
        gc.enable()


# The example in Smac's README has the names of all three planners.
SMAC_README = {
    "motion_model_for_search": "DUBIN",
    "cost_travel_multiplier": 2.0,
    "lattice_filepath": "",
    "allow_reverse_expansion": False,
}


def test_a_section_that_could_be_either_planners_is_refused():
    with pytest.raises(ValueError, match=r"set GridBased.replaces to"):
        StockServer(**SMAC_README | {"lattice_filepath": "output.json"})


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "NavfnPlanner"),
        ({"use_astar": False, "tolerance": 0.5}, "NavfnPlanner"),
        ({"cost_travel_multiplier": 2.0}, "SmacPlanner2D"),
        ({"motion_model_for_search": "MOORE", "minimum_turning_radius": 0.2}, "SmacPlanner2D"),
        ({"motion_model_for_search": "DUBIN", "cost_travel_multiplier": 2.0}, "SmacPlannerHybrid"),
        ({"minimum_turning_radius": 0.9}, "SmacPlannerHybrid"),
        (SMAC_README, "SmacPlannerHybrid"),
        (SMAC_README | {"motion_model_for_search": "MOORE"}, "SmacPlanner2D"),
        ({"use_astar": True, "cost_travel_multiplier": 1}, "NavfnPlanner"),
        ({"lattice_filepath": "", "cost_penalty": 2.0}, "SmacPlannerLattice"),
        ({"how_many_corners": 8}, "ThetaStarPlanner"),
        ({"replaces": "nav2_navfn_planner/NavfnPlanner", "cost_penalty": 1}, "NavfnPlanner"),
    ],
)
def test_the_sections_names_tell_which_planner_it_replaces(given, expected):
    assert f"{expected} is served by" in StockServer(**given).plugin.summary()


def test_parameters_change_live_or_are_refused_whole():
    server = StockServer(use_astar=True)
    plugin, in_the_wall = server.plugin, (4.0, 3.0, 0.0)
    assert plugin.summary().endswith("Of no use here: GridBased.use_astar")
    assert {"GridBased.use_astar", "GridBased.planner"} < {d.name for d in plugin.declarations()}
    server.marks[:, 80] = 254
    for changes, words in [
        ({"GridBased.tolerance": 0, "GridBased.planner": "rrt"}, "GridBased.planner must be"),
        ({"GridBased.replaces": "nav2_smac_planner::SmacPlanner2D"}, "only at start-up"),
        ({"GridBased.replaces": "acme::Planner"}, "must be one of"),
    ]:
        with pytest.raises(ValueError, match=words):
            plugin.set_parameters(changes)
    plugin.set_parameters({"Other.tolerance": "for another planner"})
    assert len(server.plan(START, in_the_wall))
    # Setting this at start-up would have made it Smac 2D's section.
    plugin.set_parameters({"GridBased.tolerance": 0, "GridBased.cost_travel_multiplier": 1})
    assert server.failure(START, in_the_wall)[0] == "GOAL_OCCUPIED"
    with pytest.raises(ValueError, match=r"GridBased.tolerence must be spelt GridBased.tolerance"):
        StockServer(tolerence=1)
