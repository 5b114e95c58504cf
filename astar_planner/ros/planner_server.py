"""`planner_server`: stands in for Nav2's node of that name, and for its global costmap."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from rclpy.lifecycle import State, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from astar_planner.errors import TransformError
from astar_planner.ros.common.process import run
from astar_planner.ros.common.timers import repeat
from astar_planner.ros.nav2.bond import Heartbeat
from astar_planner.ros.nav2.costmap_services import CostmapServices
from astar_planner.ros.nav2.costmap_topics import CostmapTopics
from astar_planner.ros.nav2.extra_nodes import costmap_node_of
from astar_planner.ros.nav2.internal_costmap import InternalCostmap
from astar_planner.ros.nav2.server import SUCCESS, PlannerServerBase
from astar_planner.ros.params.costmap_section import CostmapSection, read_costmap
from astar_planner.ros.params.node_settings import ServerSettings
from astar_planner.ros.params.parameters import Parameters
from astar_planner.ros.params.planner_section import PlannerSection, read_planners


class PlannerServer(PlannerServerBase):
    """Adds the bond, and all that Nav2's global costmap offers."""

    def __init__(self) -> None:
        super().__init__("planner_server")
        self.costmap_node = costmap_node_of(self)
        self.hosted_nodes = [self.costmap_node]
        self._heartbeat, self._topics = Heartbeat(self), CostmapTopics(self)
        self._costmap_services = CostmapServices(self, self.frames, self.diagnostics)
        self._toggles: set[str] = set()
        repeat(self, 0.2, self._publish_at_robot_pose)
        # RViz asks for `planner_plugins` without checking that it has been declared.
        settings = Parameters(self, lambda read: read.group(ServerSettings)).value
        if settings.autostart_node:
            self.start_unmanaged()

    def read_sections(self) -> tuple[Parameters[PlannerSection], Parameters[CostmapSection]]:
        """Reads the planners' and the costmap's parameters. A ValueError names a bad one."""
        return Parameters(self, read_planners), Parameters(self.costmap_node, read_costmap)

    def make_costmap_source(self, section: CostmapSection) -> InternalCostmap:
        """The internal costmap, with a `toggle_filter` service for each filter."""
        for name in {chosen.name for chosen in (section.keep_out, section.speed) if chosen}:
            if name not in self._toggles:
                service = f"global_costmap/{name}/toggle_filter"
                self.create_service(SetBool, service, partial(self._toggle, name))
                self._toggles.add(name)
        wake = self.queue.woken.set
        costmap = InternalCostmap(self, section, self.frames, self.diagnostics, self._topics, wake)
        self._costmap_services.costmap = costmap
        self.until_cleanup.callback(setattr, self._costmap_services, "costmap", None)
        return costmap

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        """Forms the bond too."""
        self._heartbeat.start(float(self.get_parameter("bond_heartbeat_period").value))
        return super().on_activate(state)

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        """Breaks the bond too."""
        super().on_deactivate(state)
        self._heartbeat.stop()
        return SUCCESS

    def destroy_node(self) -> None:
        """Destroys the `global_costmap` node too."""
        super().destroy_node()
        self.costmap_node.destroy_node()

    def _publish_at_robot_pose(self) -> None:
        if not (costmap := self._costmap_services.costmap):
            return
        section, frame = costmap.section, costmap.section.global_frame
        costmap.speed_filter.tick(section)
        with costmap.snapshot.held() as field:
            robot = field.robot if field else None
        if robot:
            with suppress(TransformError):
                pose = self.frames.robot_pose(frame, section.settings.robot_base_frame)
                self._topics.publish_footprint(robot, pose, frame, self.frames.robot_stamp)

    def _toggle(
        self, name: str, request: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        [result] = self.costmap_node.set_parameters(
            [Parameter(f"{name}.enabled", value=request.data)]
        )
        response.success = result.successful
        response.message = result.reason or ("Enabled" if request.data else "Disabled")
        return response


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(PlannerServer, "planner_server", argv, survives_exceptions=True)


if __name__ == "__main__":
    sys.exit(main())
