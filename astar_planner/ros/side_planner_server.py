"""`side_planner_server`: our planners on the costmap of Nav2's own server, which keeps running."""

import sys
from collections.abc import Sequence
from functools import partial

from rclpy.parameter import Parameter

from astar_planner.ros.common.private_api import parameter_overrides
from astar_planner.ros.common.process import run
from astar_planner.ros.nav2.extra_nodes import costmap_node_of, named_node
from astar_planner.ros.nav2.server import PlannerServerBase
from astar_planner.ros.nav2.subscribed_costmap import SubscribedCostmap
from astar_planner.ros.params.costmap_section import CostmapSection, read_robot
from astar_planner.ros.params.parameters import Parameters
from astar_planner.ros.params.planner_section import PlannerSection, read_planners


class SidePlannerServer(PlannerServerBase):
    """Its actions are under `astar/`. No lifecycle manager knows of it, so it starts itself."""

    def __init__(self) -> None:
        super().__init__("side_planner_server", "astar/", parameter_overrides=_stock_parameters())
        self.costmap_node = self
        if not {"robot_radius", "footprint"} & set(parameter_overrides(self)):
            stock = self.get_namespace().rstrip("/") + "/global_costmap/global_costmap"
            raise ValueError(
                "the robot's size is not known: pass Nav2's parameter file, with robot_radius or "
                f"footprint for the node {stock}"
            )
        self.start_unmanaged()

    def read_sections(self) -> tuple[Parameters[PlannerSection], Parameters[CostmapSection]]:
        """A planner that has no counterpart here is left to the stock server."""
        return Parameters(self, partial(read_planners, skip_unknown=True)), Parameters(
            self, read_robot
        )

    def make_costmap_source(self, section: CostmapSection) -> SubscribedCostmap:
        """The stock server's costmap."""
        return SubscribedCostmap(self, section, self.diagnostics, self.queue.woken.set)

    def unused(self, names: set[str]) -> set[str]:
        """None, as the stock server uses them."""
        return set()


def _stock_parameters() -> list[Parameter]:
    """The stock server's parameters. ROS gives them only to nodes of its names, made briefly."""
    server = named_node("planner_server", start_parameter_services=False)
    costmap = costmap_node_of(server, start_parameter_services=False)
    parameters = parameter_overrides(costmap) | parameter_overrides(server)
    for node in (costmap, server):
        node.destroy_node()
    return list(parameters.values())


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(SidePlannerServer, "side_planner_server", argv, survives_exceptions=True)


if __name__ == "__main__":
    sys.exit(main())
