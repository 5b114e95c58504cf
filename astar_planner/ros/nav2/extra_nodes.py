"""Further nodes in a server's process, which read the other sections of Nav2's parameter file."""

from typing import Any

from rclpy.node import Node


def named_node(name: str, namespace: str = "", **options: Any) -> Node:
    """A further node in the process, which a launch file's `name` and `namespace` do not rename."""
    remaps = ["-r", f"__node:={name}", *(("-r", f"__ns:={namespace}") if namespace else ())]
    return Node(name, cli_args=["--ros-args", *remaps], enable_rosout=False, **options)


def costmap_node_of(server: Node, **options: Any) -> Node:
    """The node whose parameters stand under `global_costmap: global_costmap:` in Nav2's file."""
    namespace = server.get_namespace().rstrip("/") + "/global_costmap"
    return named_node("global_costmap", namespace, **options)
