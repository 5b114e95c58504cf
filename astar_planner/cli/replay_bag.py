"""`astar-planner replay BAG`: what the planner makes of a robot's recording, and why."""

import argparse
import math

from astar_planner.cli.arguments import Parser, printable
from astar_planner.cli.files import picture_file, writing
from astar_planner.cli.robot_options import RobotOptions, add_robot_options
from astar_planner.geometry import as_pose
from astar_planner.maps.files import reading
from astar_planner.navigation.session_interfaces import SessionSettings
from astar_planner.planners.registry import planners_by_setting
from astar_planner.settings import AlgorithmSettings
from astar_planner.sim.bag import Bag, open_bag
from astar_planner.sim.bag_replay import BagReplay
from astar_planner.sim.bag_topics import BagTopics
from astar_planner.sim.replay import MAX_FRAMES, empty_map, furthest_pose

OPTIONS = (
    *("plot", "params_file", "planner_id", "keep_out", "namespace", "map_topic", "goal_topic"),
    *("scan_topic", "robot_base_frame", *AlgorithmSettings.rules(), *planners_by_setting()),
    "lethal_cost_threshold",
)
_MARGIN = 10.0  # metres of unknown space round the robot's track, where there is no map


def add_options(parser: Parser) -> None:
    """Adds those that are for a bag alone."""
    add_robot_options(parser)
    group = parser.add_argument_group("for a bag")
    group.add_argument("--plot", type=picture_file, metavar="FILE", help="draw the first failure")
    group.add_argument("--namespace", metavar="NAME", help="the robot's, if the bag has several")
    group.add_argument("--map-topic", metavar="TOPIC", help="(default: map)")
    group.add_argument("--goal-topic", metavar="TOPIC", help="(default: goal_pose, or else plan)")
    group.add_argument(
        "--scan-topic", action="append", metavar="TOPIC", help="may be repeated (default: all)"
    )
    group.add_argument("--robot-base-frame", metavar="FRAME", help="(default: base_link)")


def run(arguments: argparse.Namespace, resolution: float) -> str | None:
    """Prints each change of the planner's state. Returns a failure if a goal never had a path."""
    robot = RobotOptions(arguments, SessionSettings)
    topics = BagTopics(
        arguments.namespace,
        arguments.map_topic or BagTopics().map,
        arguments.goal_topic or BagTopics().goals,
        arguments.scan_topic,
    )
    with open_bag(arguments.log, topics, robot.settings.robot_base_frame) as bag:
        track, goals = bag.track(), bag.goals()
        goal = as_pose(arguments.goal, "--goal") if arguments.goal else None
        goal = goal or (None if goals else furthest_pose(track))
        with reading(arguments.log):
            places = [*track, *([goal] if goal else goals)]
            grid = bag.first_map or empty_map(places, _MARGIN, resolution)
        replay = BagReplay(
            robot.setup_on(grid, replans=True), robot.lidar, robot.as_node_reads, goal
        )
        _play(arguments, bag, replay)
    print(f"\n{replay.summary()}\n{printable(bag.connections.summary)}")
    for reason, count in bag.skipped.items():
        print(f"Skipped {count:,} of the messages {printable(reason)}.")
    unserved = replay.goals - replay.goals_with_path
    return f"{unserved:,} of {replay.goals:,} goals never had a path" if unserved else None


def _play(arguments: argparse.Namespace, bag: Bag, replay: BagReplay) -> None:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    from astar_planner.viz.animation import Animation

    animation, picture = Animation(replay.planner, None), arguments.plot
    events_a_frame = max(math.ceil(bag.message_count / MAX_FRAMES), 1)
    events = tqdm(bag.events(), total=bag.message_count, unit="message", leave=False, disable=None)
    for number, (seconds, pose, event) in enumerate(events):
        try:
            for line in replay.step(seconds, pose, event):
                tqdm.write(f"{seconds:7.1f} s  {line}")
        except ValueError as refusal:  # a node would drop the message too
            bag.skipped[f"that the planner refused, as {refusal}"] += 1
        if pose and replay.goal and picture and (error := replay.routes.error):
            from astar_planner.viz.no_path_picture import draw_no_path

            name = f"{printable(arguments.log.stem)} at {seconds:.1f} s"
            with writing(picture):
                draw_no_path(replay.planner, pose, replay.goal, error, name).savefig(picture)
            tqdm.write(f"{'':11}Picture: {picture}")
            picture = None
        if pose and arguments.gif and number % events_a_frame == 0:
            animation.goal = replay.goal
            animation.add_frame(pose, replay.routes.remaining, f"{seconds:.0f} s")
    if picture:
        print("There was no failure to draw.")
    if arguments.gif and animation.has_frames:
        with writing(arguments.gif):
            animation.save(arguments.gif)
        print(f"Animation: {arguments.gif}")
