"""The second node in the server's process, which has the parameters of `global_costmap`."""

from geometry_msgs.msg import Polygon, PolygonStamped
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool


class CostmapNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """A new footprint or a toggled filter is a change of its parameters."""

    def __init__(self, server: Node) -> None:
        namespace = server.get_namespace().rstrip("/") + "/global_costmap"
        super().__init__(
            "global_costmap",
            # These come before a launch file's `name` and `namespace`, which would rename it too.
            cli_args=["--ros-args", "-r", "__node:=global_costmap", "-r", f"__ns:={namespace}"],
            enable_rosout=False,
            # Only the server's clock is used, and `/clock` is expensive to follow.
            parameter_overrides=[Parameter("use_sim_time", value=False)],
        )

    def set_footprint(self, message: Polygon | PolygonStamped) -> None:
        """Raises a ValueError if it is not a valid polygon."""
        points = getattr(message, "polygon", message).points
        text = str([[round(point.x, 4), round(point.y, 4)] for point in points])
        [result] = self.set_parameters([Parameter("footprint", value=text)])
        if not result.successful:
            raise ValueError(result.reason)

    def toggle_filter(
        self, name: str, request: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        """Serves that filter's `toggle_filter`."""
        [result] = self.set_parameters([Parameter(f"{name}.enabled", value=request.data)])
        response.success = result.successful
        response.message = result.reason or ("Enabled" if request.data else "Disabled")
        return response
