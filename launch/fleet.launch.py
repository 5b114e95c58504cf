"""Built-in robots that share the warehouse. A 2D Goal Pose goes to the nearest idle one."""

from launch.actions import GroupAction, OpaqueFunction
from launch_ros.actions import SetRemap
from launch_ros.parameter_descriptions import ParameterValue

from astar_planner.geometry import Pose
from astar_planner.ros.launch.actions import argument, own_node, rviz, text_of
from astar_planner.sim.demo_scene import DEMO_MAP
from astar_planner.sim.presets import PRESETS
from launch import Action, LaunchContext, LaunchDescription

_EAST, _WEST = 0.0, 3.14
# Each robot's start and first goal. They meet head-on, and one is left idle for the first click.
_TRIPS = {
    "ada": (Pose(9.0, 16.9, _EAST), Pose(18.0, 16.9, _EAST)),
    "bob": (Pose(19.0, 16.9, _WEST), Pose(10.0, 16.9, _WEST)),
    "cleo": (Pose(12.0, 10.6, _EAST), Pose(20.0, 10.6, _EAST)),
    "dan": (Pose(19.0, 10.6, _WEST), Pose(12.0, 7.4, _WEST)),
    "eve": (Pose(9.0, 7.4, _EAST), Pose(12.0, 10.6, _WEST)),
    "finn": (Pose(23.8, 4.2, _WEST), None),
    "gus": (Pose(9.0, 13.9, _EAST), Pose(20.0, 4.2, _EAST)),
    "hana": (Pose(20.0, 13.9, _WEST), Pose(9.0, 4.2, _WEST)),
    "ivo": (Pose(8.0, 1.1, _EAST), Pose(27.5, 12.0, _EAST)),
    "june": (Pose(27.5, 2.5, _WEST), Pose(9.0, 13.9, _WEST)),
    "kim": (Pose(24.0, 10.6, _WEST), Pose(12.0, 1.1, _WEST)),
    "lou": (Pose(12.0, 4.2, _EAST), Pose(27.0, 9.0, _EAST)),
}
_COUNTS = [str(count + 1) for count in range(len(_TRIPS))]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("robot", "amr", "Which kind of robot to simulate", PRESETS),
            argument("count", "6", "How many of them", _COUNTS),
            argument("params_file", "", "Parameters to apply over the robots'"),
            argument("rviz", "true", "Start RViz; false where there is no screen"),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Action]:
    robot, nodes = text_of(context, "robot"), []
    names = list(_TRIPS)[: int(text_of(context, "count"))]
    fleet: dict[str, object] = {"robots": names}
    for name in names:
        start, goal = _TRIPS[name]
        if goal:
            fleet[f"{name}.first_goal"] = _as_text(goal)
        scene = {"start": _as_text(start), "obstacles": _as_text(())}
        nodes += [
            own_node(context, "simulator_node", robot, scene, name),
            # The simulators cannot see each other's robots, so lidars would only cost CPU time.
            own_node(context, "follower_node", robot, {"scan_topic": ""}, name),
        ]
    # Every simulator publishes the same map, and RViz needs some TF that has the map's frame.
    remaps = [SetRemap(f"/{topic}", f"/{names[0]}/{topic}") for topic in ("map", "tf", "tf_static")]
    overseers = [
        own_node(context, "fleet_node", robot, fleet),
        *rviz(context, use_sim_time=False, map_file=DEMO_MAP, layout_name="fleet.rviz"),
    ]
    return [*nodes, GroupAction([*remaps, *overseers])]


def _as_text(numbers: tuple[float, ...]) -> ParameterValue:
    return ParameterValue(str(list(numbers)), value_type=str)
