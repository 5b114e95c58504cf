"""Our planner and follower drive a wheeled body whose physics, lidar and contacts are MuJoCo's."""

import math

import numpy as np
import pytest
from scenes import floor

from astar_planner import Costmap, Follower, GridMap, Navigator, Pose, Robot, make_planner
from astar_planner.control.follower import Activity
from astar_planner.perception.lidar_scan import LidarScan

mujoco = pytest.importorskip("mujoco")

WALLS = [(0, 0, 6, 0.1), (0, 3.9, 6, 4), (0, 0, 0.1, 4), (5.9, 0, 6, 4), (2, 0, 2.2, 2.6)]
CRATE = (3.2, 2, 3.8, 2.8)  # on the way, and not on the map
START, GOAL = Pose(1, 1, -2), Pose(5, 1, 1.57)
FOOTPRINT = [(0.16, 0.17), (-0.16, 0.17), (-0.16, -0.17), (0.16, -0.17)]
WHEEL_RADIUS, TRACK = 0.05, 0.3
ANGLES = np.radians(np.arange(0, 360, 2))


def world():
    boxes = "".join(
        f'<geom name="box{i}" type="box" group="1" pos="{(a + c) / 2} {(b + d) / 2} 0.25"'
        f' size="{(c - a) / 2} {(d - b) / 2} 0.25"/>'
        for i, (a, b, c, d) in enumerate([*WALLS, CRATE])
    )
    wheels = "".join(
        f'<body pos="0 {side * TRACK / 2} 0" zaxis="0 1 0"><joint name="{name}" armature="0.002"/>'
        f'<geom type="cylinder" size="{WHEEL_RADIUS} 0.015" mass="0.3"/></body>'
        for name, side in (("left", 1), ("right", -1))
    )
    casters = "".join(
        f'<geom type="sphere" size="0.02" pos="{x} 0 -0.029" mass="0.05" condim="1" priority="1"/>'
        for x in (-0.12, 0.12)
    )
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <compiler angle="radian"/><option timestep="0.005" integrator="implicitfast"/>
          <default><geom friction="0.6"/><velocity kv="1" forcerange="-0.6 0.6"/></default>
          <worldbody>
            <geom type="plane" size="10 10 1"/>{boxes}
            <body pos="{START.x} {START.y} {WHEEL_RADIUS}" euler="0 0 {START.yaw}">
              <freejoint/><geom type="box" size="0.15 0.13 0.03" pos="0 0 0.02" mass="6"/>
              {wheels}{casters}
            </body>
          </worldbody>
          <actuator><velocity joint="left"/><velocity joint="right"/></actuator>
        </mujoco>""")


def pose_of(data):
    x, y, _, w, i, j, k = data.qpos[:7]
    return Pose(x, y, math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k)))


def scan(model, data, pose):
    boxes_only, hit = np.array([0, 1, 0, 0, 0, 0], np.uint8), np.zeros(1, np.int32)
    origin = np.array([pose.x, pose.y, 0.2])
    rays = (np.array([math.cos(angle), math.sin(angle), 0]) for angle in ANGLES + pose.yaw)
    ranges = np.array(
        [mujoco.mj_ray(model, data, origin, ray, boxes_only, 1, -1, hit) for ray in rays]
    )
    return np.where(ranges < 0, math.inf, ranges)


def drive(planner, options, can_see=True):
    """The last pose, whether the body touched a box, and the metres that the wheels slipped."""
    model, cells = world(), floor(6, 4)
    for left, bottom, right, top in np.rint(np.multiply(WALLS, 20)).astype(int):
        cells[bottom:top, left:right] = 100
    robot = Robot(footprint=FOOTPRINT, padding=0.05)
    costmap, data = Costmap(GridMap(cells), robot), mujoco.MjData(model)
    navigator, follower = Navigator(make_planner(planner, costmap, **options)), Follower(robot)
    navigator.set_goal(GOAL)
    mujoco.mj_forward(model, data)
    plan, obstacles, slipped = None, None, 0.0
    for tick in range(2400):
        pose = pose_of(data)
        if tick % 4 == 0 and can_see:
            ranges = scan(model, data, pose)
            costmap.add_scan(pose, ANGLES, ranges, range_max=2.0)
            obstacles = LidarScan(pose, ANGLES, ranges, 0.0, 2.0, data.time)
        navigator.step(pose, data.time)
        if navigator.plan is not plan:
            plan = navigator.plan
            follower.set_path(navigator.remaining)
        linear, angular = follower.command(pose, 0.05, obstacles)
        data.ctrl[:] = (linear + np.array([-1, 1]) * angular * TRACK / 2) / WHEEL_RADIUS
        for _ in range(10):
            mujoco.mj_step(model, data)
            if model.geom_group[data.contact.geom].any():
                return pose, True, slipped
            rolled = abs(data.qvel[6:].mean()) * WHEEL_RADIUS
            slipped += abs(rolled - math.hypot(*data.qvel[:2])) * model.opt.timestep
        if follower.activity is Activity.ARRIVED and np.abs(data.qvel).max() < 0.01:
            break
    return pose_of(data), False, slipped


@pytest.mark.parametrize(
    ("planner", "options"),
    [
        ("dstar_lite", {}),
        ("hybrid", {}),
        ("hybrid", {"turn_in_place": False, "allow_reverse": True}),
    ],
)
def test_it_goes_round_an_unmapped_crate_and_arrives_untouched(planner, options):
    pose, has_touched, slipped = drive(planner, options)
    assert not has_touched
    assert math.dist(pose[:2], GOAL[:2]) < 0.06
    assert pose.yaw == pytest.approx(GOAL.yaw, abs=0.06)
    assert slipped > 0.005


def test_without_its_lidar_it_hits_the_crate():
    pose, has_touched, _ = drive("dstar_lite", {}, can_see=False)
    assert has_touched
    assert 2.9 < pose.x < 4
