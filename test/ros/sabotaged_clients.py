"""The harness's clients, for nodes that are started through sabotaged.py."""

import sabotaged
from harness import RunningPlanner
from nav2_client import RunningServer


class _Sabotaged:
    expected_error = sabotaged.SabotageError.__name__

    def command(self, executable):
        return [sabotaged.__file__, executable]


class SabotagedNode(_Sabotaged, RunningPlanner):
    node_name = "planner_node"


class SabotagedServer(_Sabotaged, RunningServer):
    pass
