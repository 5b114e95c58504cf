"""The service `~/save_request`."""

from collections.abc import Callable

from rclpy.node import Node
from std_srvs.srv import Trigger

from astar_planner.navigation.request import PlanningRequest
from astar_planner.navigation.request_folder import save_request
from astar_planner.navigation.settings import SavingSettings
from astar_planner.ros.common.error_reporting import reason_of


def serve_save_request(
    node: Node, latest: Callable[[], tuple[PlanningRequest, SavingSettings] | None]
) -> None:
    """Its answer's message is the file's path, or else why there is no file."""

    def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            if not (found := latest()):
                raise ValueError("no goal has been planned yet")
            response.success, response.message = True, str(save_request(*found))
        except Exception as error:  # the caller must still get its answer
            response.message = reason_of(error)
        return response

    node.create_service(Trigger, "~/save_request", respond)
