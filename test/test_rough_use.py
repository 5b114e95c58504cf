"""Every planner on the oddest maps and arrays, among threads, and stopped at any moment."""

import itertools
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from scenes import TRIP, plan_through_changes, random_change, random_pose, walled_costmap

import astar_planner as ap
from astar_planner import Costmap, GridMap, Pose, Robot, make_planner
from astar_planner.planners.registry import PLANNERS

EVERY_PLANNER = pytest.mark.parametrize("name", PLANNERS)
TINY_SQUARE = Robot(footprint=[(0.1, 0.1), (-0.1, 0.1), (-0.1, -0.1), (0.1, -0.1)])


@EVERY_PLANNER
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (64, 65)])
def test_maps_that_are_all_alike(name, shape):
    ends = Pose(0.4, 0.4), Pose(shape[1] - 0.4, shape[0] - 0.4, 1)

    def plan(value, robot, allow_unknown=True):
        costmap = Costmap(GridMap(np.full(shape, value), 1.0), robot, allow_unknown=allow_unknown)
        found = make_planner(name, costmap).plan(*ends, tolerance=1000)
        assert costmap.is_path_valid(found.poses)
        return found

    for value in (0, -1):
        found = plan(value, Robot(0))
        assert found.poses[[0, -1]].tolist() == [list(end) for end in ends]
        assert found.length == pytest.approx(np.hypot(shape[1] - 0.8, shape[0] - 0.8), abs=1)
    for robot, value in itertools.product((Robot(0), TINY_SQUARE), (100, -1)):
        with pytest.raises(ap.StartOccupiedError):
            plan(value, robot, allow_unknown=False)


def disguises(array, dtypes):
    """The same values in other types, orders and strides."""
    for dtype in dtypes:
        typed = np.array(array, dtype)
        yield np.asfortranarray(typed)
        yield np.flip(np.flip(typed).copy())
        yield np.repeat(typed, 3, axis=-1)[..., 1::3]
        yield np.frombuffer(b"\0" + typed.tobytes(), dtype, offset=1).reshape(typed.shape)
    yield np.asarray(array).tolist()


def test_arrays_of_any_type_and_stride():
    data = walled_costmap().grid.data
    footprint = np.array([(2, 1), (-1, 1), (-1, -1), (2, -1)]) / 16
    angles, ranges = np.arange(-8, 8) / 16, np.ones(16)
    costs = np.arange(12).reshape(3, 4) * 8

    def outcome(data=data, footprint=footprint, angles=angles, ranges=ranges, costs=costs):
        costmap = Costmap(GridMap(data), Robot(footprint=footprint))
        costmap.update(20, 60, costs)
        costmap.update_costs(40, 60, np.asarray(costs))
        costmap.set_keep_out(GridMap(costs, 0.1, Pose(1, 1)))
        costmap.add_scan(Pose(5, 1), angles, ranges)
        return costmap.costs.tobytes(), ap.HybridAStar(costmap).plan(*TRIP).poses.tobytes()

    expected, floats = outcome(), ["f2", "f4", ">f8", np.longdouble]
    whole = ["i1", "u1", ">i2", "u4", "i8", *floats]
    for name, value, dtypes in [
        ("data", data, whole),
        ("costs", costs, whole),
        ("footprint", footprint, floats),
        ("angles", angles, floats),
        ("ranges", ranges, whole),
    ]:
        assert all(outcome(**{name: other}) == expected for other in disguises(value, dtypes)), name
    assert all(outcome(other) == expected for other in disguises(data > 0, [bool]))

    costmap = walled_costmap()
    for poses, is_valid in (([(1, 1, 0), (3, 1, 0)], True), ([(1, 1, 0), (5, 1, 0)], False)):
        assert {costmap.is_path_valid(other) for other in disguises(poses, whole)} == {is_valid}


@pytest.mark.parametrize("name", [n for n in PLANNERS if PLANNERS[n].planner_class.uses_costs])
def test_answers_stay_when_the_stamps_wrap_round(name):
    # At this weight and size, the range of g lasts for 48 searches.
    data = np.zeros((4000, 4000), np.int8)
    data[:30, 20] = data[40] = 100
    data[41:] = 100
    planner = make_planner(name, Costmap(GridMap(data), Robot(0), 0), cost_weight=1000)
    ends = Pose(0.5, 0.5), Pose(1.5, 0.5)
    costs = [(planner.plan(*ends).cost, planner.plan(*ends[::-1]).cost) for _ in range(55)]
    assert set(costs) == {costs[0]}


@EVERY_PLANNER
def test_threads_may_share_a_planner_and_change_its_costmap(name):
    costmap = walled_costmap()
    shared, own = make_planner(name, costmap), make_planner(name, costmap)

    def plan(planner, seed):
        rng, found = np.random.default_rng(seed), 0
        for _ in range(40):
            with suppress(ap.PlanningError), costmap.read_lock():
                ends = (random_pose(rng, costmap.grid, costmap.costs < 100) for _ in range(2))
                assert costmap.is_path_valid(planner.plan(*ends, timeout=1).poses)
                found += 1
            assert planner.explored().ndim == 2
        return found

    def change(seed):
        rng = np.random.default_rng(seed)
        for _ in range(40):
            with suppress(ap.MapError):  # the other thread has changed the geometry
                random_change(rng, costmap)

    with ThreadPoolExecutor(6) as pool:
        changes = [pool.submit(change, seed) for seed in range(2)]
        found = list(pool.map(plan, [shared, shared, shared, own], range(4)))
    assert [each.exception() for each in changes] == [None, None]
    assert min(found) > 10


def test_a_search_cannot_be_entered_or_changed_from_within():
    planner = ap.AStar(costmap := walled_costmap())
    with pytest.raises(RuntimeError, match="cannot be changed"):
        planner.plan(*TRIP, cancel=costmap.clear_marks)
    anytime = ap.ARAStar(costmap, on_path=lambda _: anytime.plan(*TRIP))
    with pytest.raises(RuntimeError, match="within its own search"):
        anytime.plan(*TRIP)
    assert planner.plan(*TRIP).reached_goal


def interrupted(work, lines):
    """Raises KeyboardInterrupt after that many lines of the package. False if it ended first."""
    left = itertools.count(lines, -1)

    def trace(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        # No code can guard the instant between taking a lock and the `try` that gives it back.
        if not module.startswith("astar_planner") or module.endswith(("_lock", ".planner")):
            return None
        if event == "line" and frame.f_code.co_name != "__exit__" and not next(left):
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.parametrize("name", ["astar", "jps", "hierarchical", "dstar_lite", "hybrid"])
@pytest.mark.slow
def test_a_plan_or_a_change_that_is_cut_short_anywhere_leaves_all_sound(name):
    for lines in itertools.count(0, 7):
        costmap = walled_costmap()
        planner = make_planner(name, costmap)
        if not interrupted(lambda planner=planner: plan_through_changes(planner), lines):
            break
        plan = planner.plan(*TRIP)
        rebuilt = Costmap(costmap.grid, costmap.robot)
        rebuilt.inherit(costmap)
        assert np.array_equal(costmap.terrain, rebuilt.terrain)
        expected = make_planner(name, rebuilt).plan(*TRIP).cost
        assert plan.cost == pytest.approx(expected, rel=0.05 if name == "hybrid" else 1e-9)
    assert lines > 500


@pytest.mark.parametrize("name", ["astar", "ara", "dstar_lite", "hybrid"])
@pytest.mark.slow
def test_ctrl_c_stops_a_long_search(name):
    data = np.zeros((2400, 2400), np.int8)
    data[800, :-40] = data[1600, 40:] = data[7::8, 7::8] = 100
    costmap, ends = Costmap(GridMap(data), Robot(0), 0.1), ((0.1, 0.1), (119.7, 119.7))
    polls = []

    def poll():
        polls.append(None)
        if len(polls) == 2:  # a timer of the processor's time, so that it falls within a kernel
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)

    planner, before = make_planner(name, costmap), signal.getsignal(signal.SIGVTALRM)
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            planner.plan(*ends, cancel=poll)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    heard_after = len(polls)
    assert planner.plan(*ends, cancel=poll).reached_goal
    assert heard_after < len(polls) / 2
