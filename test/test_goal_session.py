"""Every transition of the goal session, on a fake clock and with fake TF and topics."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

from astar_planner import AStar, Costmap, GridMap, Pose, Robot, Track
from astar_planner.errors import PlanningCancelledError, TransformError
from astar_planner.geometry import Velocity
from astar_planner.navigation.goal_session import GoalSession
from astar_planner.navigation.session_interfaces import Goal, SessionSettings, StampedPose
from astar_planner.navigation.session_request import SessionState
from astar_planner.navigation.session_status import StatusLevel, StatusReporter

SETTINGS = SessionSettings(tolerance=0.0, transform_tolerance=1.0)
POLL = 1 / 16  # seconds between a search's checks for cancellation; exact in binary
EMPTY = None  # in the record of paths, which otherwise holds where each one ends


def stamped(x, y, frame="map"):
    matrix = np.eye(4)
    matrix[:2, 3] = x, y
    return StampedPose(matrix, frame)


def floor():
    """6 x 4 m."""
    return Costmap(GridMap(np.zeros((40, 60), int), resolution=0.1), Robot(radius=0.1))


class SlowPlanner(AStar):
    def __init__(self, node):
        super().__init__(node.costmap)
        self._node = node

    def plan(self, start, goal, tolerance, timeout, cancel):
        node = self._node
        node.searches += 1
        for _ in range(round(node.search_seconds / POLL)):
            node.now += POLL
            while node.events and node.events[0][0] <= node.now:
                node.events.pop(0)[1]()
            if cancel():
                raise PlanningCancelledError
        return super().plan(start, goal, tolerance, timeout, cancel)


class FakeNode:
    """All that surrounds a session. Time passes only in `step` and in a slow search."""

    def __init__(self):
        self.now, self.search_seconds, self.searches, self.events = 0.0, 0.0, 0, []
        self.frame, self.costmap, self.updates = "map", floor(), []
        self.robot, self.has_seen_robot, self.offsets = Pose(1, 1), False, {}
        self.paths, self.path_times, self.starts, self.statuses, self.explored = [], [], [], [], 0
        status = StatusReporter(lambda *status: self.statuses.append(status), repr)
        self.session = GoalSession(SETTINGS, self, self, self, self, status, lambda: self.now)

    def sense_motion(self, tracks, speed):
        motion = SimpleNamespace(
            now=lambda: self.now,
            tracks_to_avoid=lambda: tracks,
            pose_age=lambda: 0.0,
            velocity=lambda _: Velocity(speed),
        )
        status = StatusReporter(lambda *status: self.statuses.append(status), repr)
        self.session = GoalSession(SETTINGS, self, self, self, self, status, motion.now, motion)

    def refresh(self, settings):
        while self.updates:
            self.updates.pop(0)()
        return self.costmap

    def name_for(self, costmap, settings):
        return "slow"

    def planner_for(self, costmap, settings):
        return SlowPlanner(self)

    def robot_pose(self, map_frame, robot_frame, max_age, age_setting):
        if not self.robot:
            raise TransformError("no robot")
        self.has_seen_robot = True
        return self.robot

    def transform_pose(self, pose, map_frame, may_be_ahead):
        if pose.frame != map_frame:
            if pose.frame not in self.offsets or (pose.stamp and not may_be_ahead):
                raise TransformError(f"no {pose.frame}")
            moved = stamped(*self.offsets[pose.frame]).matrix @ pose.matrix
            pose.matrix, pose.frame = moved, map_frame
        return Pose(*pose.matrix[:2, 3].tolist())

    def publish_path(self, poses, frame, times=None):
        self.paths.append(tuple(poses[-1, :2].tolist()) if len(poses) else EMPTY)
        self.starts += poses[:1, :2].tolist()
        self.path_times.append(self.now)

    def publish_speed_limits(self, places):
        self.speed_limits = places

    def publish_explored(self, planner, frame):
        self.explored += 1

    def send(self, *goal):
        self.session.submit(goal=Goal(stamped(*goal)))

    def step(self, after=0.0):
        self.now += after
        self.session.step()
        return self.session.state

    def during_search(self, after, event):
        self.events.append((self.now + after, event))

    def wall(self, value=100, rows=40):
        """Draws or erases a wall at x = 3 m, at the next refresh."""
        self.updates.append(lambda: self.costmap.update(30, 0, np.full((rows, 1), value)))

    def said(self, words):
        return [level for level, text, _ in self.statuses if words in text]


@pytest.fixture
def node():
    return FakeNode()


@pytest.fixture
def driving(node):
    """With a path from (1, 1) to (5, 1) published at time 0, and the records cleared."""
    node.send(5, 1)
    assert node.step() is SessionState.FOLLOWING
    for record in (node.paths, node.path_times, node.statuses):
        record.clear()
    return node


def test_waypoints_are_followed_beyond_a_rolling_window_and_a_stop_is_not_the_end(node):
    node.session.submit(settings=dataclasses.replace(SETTINGS, rolling_window=True))
    node.session.submit(goal=Goal(stamped(50, 2), via=[stamped(3, 2), stamped(3, 2)]))
    node.robot = Pose(2.7, 2)
    node.step()
    assert (node.paths, node.session.waypoints) == ([(3, 2)], [Pose(3, 2)])
    node.robot = Pose(3, 2)
    assert [node.step(0.5) for _ in range(3)] == [SessionState.FOLLOWING] * 3
    assert (len(node.paths), node.session.goals_reached) == (1, 1)
    node.step(2)
    assert 3 < node.paths[-1][0] < 6
    assert node.said("towards (50, 2). Goals reached: 1 of 2")


def test_it_waits_for_a_map_then_for_a_goal_then_plans(node):
    node.costmap = None
    assert node.session.state is SessionState.RECEIVED
    assert node.step() is node.step() is SessionState.WAITING_FOR_MAP
    node.costmap = floor()
    assert node.step() is node.step() is SessionState.IDLE
    node.send(5, 1)
    assert node.step() is node.step(after=5) is SessionState.FOLLOWING

    assert (node.paths, node.searches, node.explored) == ([(5, 1)], 1, 1)
    waiting, idle, planned = node.statuses
    assert waiting == (StatusLevel.WARN, "Waiting for a map on the topic 'map'", {})
    assert idle[1].startswith("Waiting for a goal, to plan with slow for a circle of radius")
    assert planned[:2] == (StatusLevel.OK, "Planned 4.00 m to (5, 1)")
    assert planned[2]["length"] == pytest.approx(4)


def test_a_trip_that_ends_short_of_its_goal_ends_with_a_warning(node):
    node.session.submit(settings=dataclasses.replace(SETTINGS, tolerance=0.75))
    node.wall()
    node.send(3.4, 1.05)
    node.step()
    node.robot = Pose(*node.paths[-1])
    assert node.step() is SessionState.ARRIVED
    assert node.said("ended 0.55 m short of the goal: it is cut off") == [StatusLevel.WARN]
    assert not node.said("Arrived")


def test_a_goal_is_transformed_when_it_comes_even_without_a_map(node):
    node.costmap, node.offsets = None, {"camera": (3, 0)}
    node.send(1, 2, "camera")
    assert node.step() is node.step(after=60) is SessionState.WAITING_FOR_MAP
    node.costmap, node.offsets = floor(), {}
    node.step()
    assert node.paths == [(4, 2)]


@pytest.mark.parametrize("change", ["settings", "costmap", "same goal"])
def test_each_new_request_gets_its_own_path_and_status(driving, change):
    if change == "settings":
        driving.session.submit(settings=dataclasses.replace(SETTINGS, switch_margin=1.0))
    elif change == "costmap":
        driving.costmap = floor()
    else:
        driving.send(5, 1)
    assert driving.step() is driving.step() is SessionState.FOLLOWING
    assert (driving.paths, driving.said("Planned")) == ([(5, 1)], [StatusLevel.OK])


def test_a_path_that_ends_short_or_begins_with_an_escape_is_a_warning(node):
    node.wall()
    node.robot = Pose(2.95, 1)
    node.session.submit(settings=dataclasses.replace(SETTINGS, tolerance=3.0))
    node.send(5, 1)
    assert node.step() is SessionState.FOLLOWING
    assert node.said("out of reach") == node.said("first gets clear") == [StatusLevel.WARN]


def test_a_lost_route_gives_one_empty_path_and_comes_back(driving):
    driving.wall()
    assert driving.step() is SessionState.NO_PATH
    driving.robot = Pose(1.2, 1)  # another search, whose error names another start
    assert driving.step() is SessionState.NO_PATH
    assert (driving.searches, driving.said("Cannot plan")) == (3, [StatusLevel.ERROR])
    assert (
        driving.statuses[-1][2].items() >= {"error": "NoPathError", "bottleneck.width": 0}.items()
    )
    driving.wall(0)
    assert driving.step() is SessionState.FOLLOWING
    assert driving.paths == [EMPTY, (5, 1)]


def test_each_goal_without_a_path_gets_one_empty_path(node):
    for _ in range(2):
        node.send(50, 50)
        assert node.step() is node.step() is SessionState.NO_PATH
    assert node.paths == [EMPTY, EMPTY]


def test_a_goal_waits_for_its_transform_and_the_old_path_stays(driving):
    driving.send(1, 2, "camera")
    assert driving.step() is driving.step(after=0.9) is SessionState.WAITING_FOR_TF
    assert driving.session.may_get_transform
    driving.offsets["camera"] = 3, 0
    assert driving.step() is SessionState.FOLLOWING
    assert not driving.session.may_get_transform
    assert driving.paths == [(4, 2)]


def test_the_old_path_is_withdrawn_if_it_is_blocked_during_the_wait_for_tf(driving):
    driving.send(1, 2, "camera")
    driving.wall()
    assert driving.step() is SessionState.WAITING_FOR_TF
    assert driving.paths == [EMPTY]


def test_a_goal_stamped_ahead_of_tf_takes_the_latest_transform_after_the_wait(node):
    node.offsets["camera"] = 3, 0
    node.session.submit(goal=Goal(dataclasses.replace(stamped(1, 2, "camera"), stamp=10**18)))
    assert node.step() is SessionState.WAITING_FOR_TF
    assert node.step(after=1) is SessionState.FOLLOWING
    assert node.paths == [(4, 2)]


def test_a_goal_whose_transform_comes_too_late_is_refused_for_good(driving):
    driving.send(1, 2, "camera")
    driving.step()
    assert driving.step(after=1) is SessionState.REFUSED
    driving.offsets["camera"] = 3, 0
    assert driving.step() is SessionState.REFUSED
    assert driving.paths == [EMPTY]
    assert driving.statuses == [
        (StatusLevel.ERROR, "Goal refused: no camera", {"error": "RefusedGoalError"})
    ]


@pytest.mark.parametrize("has_map", [True, False])
def test_a_malformed_goal_is_answered_with_an_empty_path(node, has_map):
    node.costmap = floor() if has_map else None
    node.session.submit(goal=Goal(None, "Goal refused: NaN"))
    assert node.step() is node.step() is SessionState.REFUSED
    assert (node.paths, node.said("NaN")) == ([EMPTY], [StatusLevel.ERROR])


def test_a_stream_of_goals_shares_one_wait_for_tf(driving):
    states = []
    for _ in range(5):
        driving.send(1, 2, "camera")
        states.append(driving.step(after=0.25))
    assert states == [SessionState.WAITING_FOR_TF] * 4 + [SessionState.REFUSED]
    driving.send(1, 2, "camera")
    assert driving.step() is SessionState.WAITING_FOR_TF


def test_a_goal_is_kept_until_the_robots_pose_comes(node):
    node.robot = None
    node.send(5, 1)
    assert node.step() is SessionState.WAITING_FOR_TF
    assert node.step(after=1) is node.step() is SessionState.NO_START_POSE
    assert node.said("no robot, and nothing has come on 'initialpose'") == [StatusLevel.ERROR]
    node.robot = Pose(1, 1)
    assert node.step(after=60) is SessionState.FOLLOWING
    assert node.paths == [EMPTY, (5, 1)]


def test_the_initial_pose_is_the_start_only_until_tf_has_had_the_robot(node):
    node.robot = None
    node.session.submit(initial_pose=stamped(4.9, 1))
    node.send(5, 1)
    assert node.step() is node.step() is SessionState.FOLLOWING  # no robot, so no arrival
    assert node.starts == [[4.9, 1]]
    node.robot = Pose(1, 1)
    node.step()
    node.robot = None
    assert node.step() is SessionState.NO_START_POSE


def test_without_the_robots_pose_the_path_stays_only_while_it_is_clear(driving):
    driving.robot = None
    assert driving.step() is SessionState.NO_START_POSE
    driving.robot = Pose(1, 1)
    assert driving.step() is SessionState.FOLLOWING
    assert driving.paths == []

    driving.robot = None
    driving.wall()
    assert driving.step() is SessionState.NO_START_POSE
    driving.robot = Pose(1, 1)
    assert driving.step() is SessionState.NO_PATH
    assert driving.paths == [EMPTY]


@pytest.mark.parametrize(
    ("cause", "seconds", "withdrawn_at"),
    [("goal", 1.0, None), ("goal", 2.0, 1 + POLL), ("wall", 0.125, None), ("wall", 2.0, 0.25)],
)
def test_only_a_long_search_withdraws_the_old_path(driving, cause, seconds, withdrawn_at):
    driving.search_seconds = seconds
    if cause == "goal":
        driving.send(5, 1)
    else:
        driving.wall(rows=20)
    assert driving.step() is SessionState.FOLLOWING
    withdrawal = [(EMPTY, withdrawn_at)] if withdrawn_at else []
    published = list(zip(driving.paths, driving.path_times, strict=True))
    assert published == [*withdrawal, ((5, 1), seconds)]


def test_a_search_for_a_better_route_never_withdraws_the_path(driving):
    driving.search_seconds = 2.0
    driving.costmap.update(5, 35, [[100]])
    assert driving.step(after=1) is SessionState.FOLLOWING
    assert (driving.searches, driving.paths) == (2, [])


def test_a_map_does_not_preempt_a_search_but_can_discard_its_path(driving):
    driving.search_seconds = 0.5
    driving.send(5, 1.5)
    driving.during_search(0.1, lambda: driving.wall(rows=20))
    assert driving.session.step()
    assert driving.session.state is SessionState.PLANNING
    assert (driving.paths, driving.path_times) == (
        [EMPTY],
        [0.5],
    )  # the wall blocks the old one too
    assert not driving.session.step()
    assert driving.paths == [EMPTY, (5, 1.5)]


def test_a_path_is_discarded_if_the_maps_frame_changes_during_its_search(node):
    node.search_seconds = 0.5
    node.send(5, 1)
    node.during_search(0.1, lambda: node.updates.append(lambda: setattr(node, "frame", "other")))
    assert node.session.step()
    assert node.paths == []


def preempt(node, *goal, after=0.125):
    """Steps, while another goal comes."""
    node.during_search(after, lambda: node.send(*goal))
    return node.step()


def test_a_new_goal_preempts_the_first_search_however_near_it_is(driving):
    driving.search_seconds = 0.5
    driving.send(5, 2)
    assert preempt(driving, 5, 2.1) is SessionState.PLANNING
    assert driving.now == 0.125
    driving.step()
    assert driving.paths == [(5, 2.1)]


def test_after_one_preemption_a_near_goal_lets_the_search_finish(driving):
    driving.search_seconds = 0.5
    driving.send(5, 2)
    preempt(driving, 5, 2.1)
    assert preempt(driving, 5, 3) is SessionState.FOLLOWING
    assert driving.paths == [(5, 2.1)]
    assert preempt(driving, 5, 3.1) is SessionState.PLANNING  # the answer ended the stream


@pytest.mark.parametrize("goal", [(5, 3.5), (5, 2.1, "camera")], ids=["far", "no transform"])
def test_after_one_preemption_any_other_goal_still_preempts(driving, goal):
    driving.search_seconds = 0.5
    driving.send(5, 2)
    preempt(driving, 5, 2.1)
    assert preempt(driving, *goal) is SessionState.PLANNING
    assert (driving.now, driving.paths) == (0.25, [])


def test_a_preemption_still_counts_after_a_wait_for_tf_and_a_new_costmap(driving):
    driving.search_seconds = 0.5
    driving.send(5, 2)
    preempt(driving, 5, 2.1, "camera")
    assert driving.step() is SessionState.WAITING_FOR_TF
    driving.send(5, 2.2)
    assert preempt(driving, 2, 2) is SessionState.PLANNING
    driving.costmap = floor()
    assert preempt(driving, 2, 2.1) is SessionState.FOLLOWING
    assert driving.paths == [(2, 2)]


def test_a_stream_of_far_goals_withdraws_the_path_and_the_last_is_planned(driving):
    driving.search_seconds = 0.5
    driving.send(2, 3)
    for x in (5, 2, 5, 2, 5):
        assert driving.paths == []
        preempt(driving, x, 3, after=0.25)
    assert driving.step() is SessionState.FOLLOWING
    assert (driving.paths, driving.path_times) == ([EMPTY, (5, 3)], [1.25, 1.75])
    assert driving.said("faster than they can be planned") == [StatusLevel.WARN]


def test_a_stream_of_goals_withdraws_a_blocked_path_sooner(driving):
    driving.search_seconds = 0.5
    driving.wall(rows=20)
    driving.send(2, 3)
    for x in (5, 2, 5):
        preempt(driving, x, 3)
    assert (driving.paths, driving.path_times) == ([EMPTY], [0.25])


def test_one_preempted_search_is_not_reported_as_a_stream(driving):
    driving.search_seconds = 2.0
    driving.send(5, 3)
    preempt(driving, 2, 3, after=1.5)
    driving.step()
    assert (driving.paths, driving.said("faster")) == ([EMPTY, (2, 3)], [])


def test_a_failure_leaves_the_answer_to_a_newer_goal(driving):
    def fail():
        driving.send(5, 3)
        raise ValueError

    driving.updates.append(fail)
    driving.step()
    driving.step()
    assert driving.paths == [(5, 3)]


def test_on_arrival_the_path_stays_until_the_robot_leaves_it(driving):
    for x in np.arange(1, 5.01, 0.25):
        driving.robot = Pose(x, 1)
        driving.step()
    assert driving.step() is SessionState.ARRIVED
    assert (driving.paths, driving.said("Arrived at (5, 1)")) == ([], [StatusLevel.OK])

    driving.robot = Pose(2, 3)
    assert driving.step() is SessionState.ARRIVED
    driving.session.submit(settings=dataclasses.replace(SETTINGS, switch_margin=1.0))
    assert driving.step() is SessionState.IDLE
    assert (driving.paths, driving.searches) == ([EMPTY], 1)


@pytest.mark.parametrize(
    ("speed", "since_arrival", "waits"),
    [(0.2, 0.1, True), (0.0, 0.1, False), (-0.2, 0.1, False), (0.2, 60, False)],
)
def test_the_last_centimetres_wait_for_someone_but_a_finished_trip_stays_finished(
    node, speed, since_arrival, waits
):
    node.sense_motion(tracks := [], speed)
    node.send(1.2, 1)
    node.step()
    assert node.step() is SessionState.ARRIVED
    tracks.append(Track(2.2, 1, -1.3, 0))
    node.step(since_arrival)
    assert node.paths[-1] == pytest.approx((1 if waits else 1.2, 1))
    tracks.clear()
    node.step(0.1)
    assert (node.step(), node.paths[-1]) == (SessionState.ARRIVED, (1.2, 1))


def test_a_robot_that_seems_to_overlap_an_obstacle_waits_for_someone_and_then_leaves(node):
    node.sense_motion(tracks := [Track(2.2, 1, -1.3, 0)], speed=0.0)
    node.costmap.update(9, 9, [[100], [100]])
    node.robot = Pose(1.08, 1)
    node.send(5, 1)
    assert not node.session.step()  # or the node would step again at once, without end
    assert (node.session.state, node.paths) == (SessionState.FOLLOWING, [(1.08, 1)])
    tracks.clear()
    node.step(0.2)
    assert node.paths[-1] == (5, 1)


def test_an_unexpected_exception_empties_the_path_until_the_next_step_succeeds(driving):
    driving.updates.append(lambda: 1 / 0)
    assert driving.step() is SessionState.NO_PATH
    assert driving.said("Cannot plan: ZeroDivisionError") == [StatusLevel.ERROR]
    assert driving.step() is SessionState.FOLLOWING
    assert driving.paths == [EMPTY, (5, 1)]


def test_a_failure_without_a_goal_publishes_no_path(node):
    node.updates.append(lambda: 1 / 0)
    node.step()
    assert (node.paths, node.said("Cannot plan")) == ([], [StatusLevel.ERROR])


def test_shutdown_cancels_the_search_and_withdraws_the_path(driving):
    driving.search_seconds = 60.0
    driving.send(5, 3)
    driving.during_search(0.125, driving.session.cancel)
    driving.step()
    driving.session.close()
    driving.send(2, 2)
    assert driving.step() is SessionState.CLOSED
    assert (driving.paths, driving.path_times, driving.statuses) == ([EMPTY], [0.125], [])


def test_shutdown_without_a_path_publishes_nothing(node):
    node.step()
    node.session.close()
    assert node.paths == []


@pytest.mark.parametrize("changes", [{}, {"replan_period": 3.0}])
def test_new_inputs_do_not_end_the_pause_at_a_stop(changes):
    node = FakeNode()
    settings = dataclasses.replace(SETTINGS, stop_at_waypoints=True, waypoint_pause=30.0)
    node.session.submit(settings=settings, goal=Goal(stamped(5, 2), via=[stamped(3, 2)]))
    for node.robot in (Pose(2.7, 2), Pose(2.8, 2)):
        node.step(0.1)
    node.session.submit(settings=dataclasses.replace(settings, **changes))
    for _ in range(29):
        node.step(1)
    assert (5, 2) not in node.paths
    node.step(3)
    assert node.paths[-1] == (5, 2)
