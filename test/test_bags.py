"""`astar-planner replay` on ROS 2 bags."""

import dataclasses
import itertools
import math
import shutil
import sys
from pathlib import Path

import desk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import repeatable
from test_fuzzed_input import EDITS, EXAMPLES, edited

from astar_planner import GridMap, Pose
from astar_planner.errors import TransformError
from astar_planner.geometry import planar_pose
from astar_planner.sim.scene import Disc, Scene
from astar_planner.sim.transform_history import TransformHistory

rosbag2 = pytest.importorskip("rosbags.rosbag2")
typesys = pytest.importorskip("rosbags.typesys")
run = desk.run
STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
ODOM, LIDAR = Pose(1.0, 0.5, 0.4), Pose(0.1, 0, math.pi)
ODD = [0.0, -1.0, 1e-30, 1e6, 3e38, -math.inf, math.nan]
ANGLES = np.radians(np.arange(360))


def make(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(frame, seconds):
    return make(
        "std_msgs/Header",
        make("builtin_interfaces/Time", int(seconds), int(seconds % 1 * 1e9)),
        frame,
    )


def pose_of(pose, kind="Pose", position="Point"):
    turn = make("geometry_msgs/Quaternion", 0, 0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
    return make(f"geometry_msgs/{kind}", make(f"geometry_msgs/{position}", *pose[:2], 0), turn)


def tf(parent, child, pose, seconds):
    link = make(
        "geometry_msgs/TransformStamped",
        header(parent, seconds),
        child,
        pose_of(pose, "Transform", "Vector3"),
    )
    return make("tf2_msgs/TFMessage", [link])


def messages(has_map=True, goal_topic="goal_pose"):
    """The robot drives up to the door, which someone blocks from 2 s to 4 s."""
    scene, to_odom = Scene(GridMap(desk.two_rooms())), np.linalg.inv(ODOM.matrix())
    yield 0, "tf_static", tf("base_link", "laser", LIDAR, 0)
    if has_map:
        stamp = header("map", 0).stamp
        info = make("nav_msgs/MapMetaData", stamp, 0.05, 120, 80, pose_of(Pose(0, 0)))
        yield (
            0,
            "map",
            make("nav_msgs/OccupancyGrid", header("map", 0), info, desk.two_rooms().ravel()),
        )
    for tick in range(30):
        now, robot = tick / 5, Pose(1 + tick / 30, 3, 0)
        yield now, "tf", tf("map", "odom", ODOM, 100.5 + now)
        yield now, "tf", tf("odom", "base_link", planar_pose(to_odom @ robot.matrix()), 100 + now)
        scene.discs = [Disc(2.8 + 3j, 0.35)] if 2 <= now < 4 else []
        ranges = scene.ranges(robot.compose(LIDAR), ANGLES, 8).astype(np.float32)
        beams = 0, ANGLES[-1], ANGLES[1], 0, 0.2, 0.1, 8, ranges, ranges[:0]
        yield now + 0.01, "scan", make("sensor_msgs/LaserScan", header("laser", 100 + now), *beams)
        # In another frame, and stamped by RViz with wall time.
        goal = pose_of(planar_pose(to_odom @ Pose(5, 3).matrix()))
        goal = make("geometry_msgs/PoseStamped", header("odom", 1.7e9), goal)
        if goal_topic == "plan" and tick >= 2:
            yield now + 0.02, "plan", make("nav_msgs/Path", goal.header, [goal])
        elif goal_topic and tick == 2:
            yield now + 0.02, goal_topic, goal


def record(storage="MCAP", namespaces=("",), given=None, **options):
    plugin, connections = rosbag2.StoragePlugin[storage], {}
    with rosbag2.Writer("bag", version=8, storage_plugin=plugin) as writer:
        for seconds, name, message in given or messages(**options):
            for topic in (f"{namespace}/{name}" for namespace in namespaces):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
                time = round((1.7e9 + seconds) * 1e9)
                writer.write(connections[topic], time, STORE.serialize_cdr(message, kind))


def assert_tells_the_story(out):
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[0] == "0.4 s Goal (5, 3)"
    assert lines[1].startswith("0.4 s A path of 3.9 m")
    assert lines[2].startswith("2.0 s No path: ")
    assert "an obstacle that a sensor has seen" in lines[2]
    assert "4.0 s A path of" in " ".join(lines[3:5])
    assert "30 scans and 1 goal" in out
    assert "no path for 2.0 s" in out


@pytest.mark.parametrize(
    ("storage", "path"),
    [("MCAP", "bag"), ("MCAP", "bag/*.mcap"), ("SQLITE3", "bag/*.yaml"), ("SQLITE3", "bag/*.db3")],
)
def test_it_says_when_and_why_there_was_no_path(run, storage, path):
    record(storage)
    status, out, err = run(f"replay {next(Path().glob(path))}")
    assert (status, err) == (0, "")
    assert_tells_the_story(out)


def test_it_draws_the_first_failure_and_the_drive(run):
    record()
    assert_tells_the_story(run("replay bag --plot why.png --gif bag.gif")[1])
    assert Image.open("bag.gif").n_frames > 20
    assert Image.open("why.png").width > 900


def test_nav2s_goals_are_the_ends_of_its_paths(run):
    record(goal_topic="plan", namespaces=["/robot1"])
    assert_tells_the_story(run("replay bag")[1])


def test_it_plans_for_the_robot_of_the_parameter_file(run):
    record()
    Path("big.yaml").write_text("/**: {ros__parameters: {robot_radius: 0.55}}")
    status, out, err = run("replay bag --params-file big.yaml")
    assert (status, err) == (1, "astar-planner: 1 of 1 goals never had a path\n")
    assert "The widest gap is 1.00 m" in out


def test_with_no_map_and_no_goal_it_heads_for_where_the_robot_went(run):
    record(has_map=False, goal_topic=None)
    status, out, _ = run("replay bag")
    assert (status, "Goal (1.9" in out, "Arrived" in out) == (0, True, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "choose by --namespace"),
        ("--namespace a --scan-topic front", "those it has are: /a/scan, /b/scan"),
        ("--namespace a --robot-base-frame base", "one of base_link, laser, map, odom"),
        ("--namespace a --range-max 3", "--range-max is for a laser log"),
    ],
)
def test_what_cannot_be_found_is_named(run, options, cause):
    record(namespaces=["/a", "/b"])
    status, _, err = run(f"replay bag {options}")
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_that_was_cut_short_or_lacks_the_library(run, storage, monkeypatch):
    record(storage)
    [file] = Path("bag").glob("bag*")
    file.write_bytes(file.read_bytes()[:30_000])
    status, _, err = run("replay bag")
    assert (status, len(err.splitlines()), "is damaged" in err) == (2, 1, True)
    monkeypatch.setitem(sys.modules, "rosbags.rosbag2", None)
    assert "pip install rosbags" in run("replay bag")[2]


@pytest.mark.parametrize("path", ["run #2, 100%25?", "run #2, 100%25?/Copy of bag.DB3"])
def test_a_bag_may_have_any_name(run, path):
    record("SQLITE3")
    folder = Path("bag").rename("run #2, 100%25?")
    shutil.copy(next(folder.glob("*.db3")), folder / "Copy of bag.DB3")
    assert_tells_the_story(run(f"replay '{path}'")[1])


@pytest.mark.parametrize(
    ("path", "cause"),
    [("old.bag", "ROS 1"), ("a.db3.zstd", "name the bag's folder"), ("typo", "No such file")],
)
def test_what_is_no_ros_2_bag_is_told_apart(run, path, cause):
    for name in ("old.bag", "a.db3.zstd"):
        Path(name).touch()
    assert cause in run(f"replay {path} --plot a.png")[2]


def test_a_bag_is_not_blamed_for_another_file(run):
    record()
    assert "error: one_way_zones: no.json" in run("replay bag --one-way-zones no.json")[2]


def check_replayed_or_refused(run):
    with pytest.MonkeyPatch.context() as patch:  # a wild pose within the limit is only slow
        patch.setattr("astar_planner.maps.grid_map.MAX_CELLS", 1 << 20)
        status, _, err = run("replay bag")
    shutil.rmtree("bag")
    assert len(err.splitlines()) == bool(status)
    assert status != 2 or err.startswith("astar-planner: error: bag: ")


def fields_of(message):
    """Each number, name and array in it, as its owner and its name."""
    for field in dataclasses.fields(message):
        value = getattr(message, field.name)
        if isinstance(value, list) or dataclasses.is_dataclass(value):
            for part in value if isinstance(value, list) else [value]:
                yield from fields_of(part)
        elif not field.name.startswith("_"):
            yield message, field.name


@repeatable(EXAMPLES // 4)
@given(st.randoms(use_true_random=True))
def test_any_value_in_any_message(run, random):
    start = list(itertools.islice(messages(has_map=random.random() < 0.8), 15))
    for *_, message in random.sample(start, 4):
        owner, name = random.choice([*fields_of(message)])
        if isinstance(old := getattr(owner, name), str):
            values = ["", "map", "laser", "base_link", "a\nb"]
        elif isinstance(old, np.ndarray):
            values = [old[:0], old[:1], -old, np.zeros_like(old)]
        else:
            values = [0, 1, 2**31 - 1] if name in ("sec", "nanosec", "width", "height") else ODD
        setattr(owner, name, random.choice(values))
    record(given=start)
    check_replayed_or_refused(run)


@pytest.mark.parametrize(
    ("storage", "file"), [("MCAP", "*.mcap"), ("SQLITE3", "*.db3"), ("MCAP", "*.yaml")]
)
@repeatable(EXAMPLES // 10)
@given(edits=EDITS)
def test_an_edited_bag(run, storage, file, edits):
    record(storage, given=itertools.islice(messages(), 12))
    [path] = Path("bag").glob(file)
    content = bytearray(path.read_bytes())
    for _, place, word in edits:  # in place, since a shift would spoil all that follows
        at = place * len(content) // 10_001
        content[at : at + len(word[:8])] = word[:8]
    path.write_bytes(edited(path.read_bytes(), edits) if file == "*.yaml" else content)
    check_replayed_or_refused(run)


def test_transforms_are_interpolated_the_short_way_round():
    history = TransformHistory()
    for stamp, x, yaw in ((11, 2, -3.0), (10, 0, 3.0)):
        history.add("odom", "base", stamp, (x, 0, 0, 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))
    x, _, yaw = planar_pose(history.lookup("base", "odom", 10.5))
    assert (x, abs(yaw)) == pytest.approx((1, math.pi))
    with pytest.raises(TransformError):
        history.lookup("base", "odom", 13)
