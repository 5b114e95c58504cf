"""Starts fleet_node, and reads what it says of its robots."""

import signal

import numpy as np
from harness import RunningPlanner, map_message

FLOOR = np.zeros((80, 100), np.int8)  # 5 m by 4 m
RADIUS, SPEED = 0.175, 0.6  # m and m/s
PATIENT = {"pose_timeout": 1000, "stall_timeout": 1000, "stopping_time": 1.0}


class RunningFleet(RunningPlanner):
    """The robots' namespaces lie within the node's."""

    node_name = "fleet_node"

    def __init__(self, folder, **parameters):
        parameters = PATIENT | {"robot_radius": RADIUS, "desired_linear_vel": SPEED} | parameters
        words = [word for item in parameters.items() for word in ("-p", "{}:={}".format(*item))]
        super().__init__(folder, *words, executables=["fleet_node"])

    def wait_until_connected(self):
        self.status_with("Waiting for a map")

    def give_map(self, data=FLOOR):
        self.map.publish(map_message(data))

    def has_said(self, words):
        return any(words in status.message for status in self.statuses)

    def values_of(self, name):
        statuses = [status for status in self.statuses if status.name.endswith(f"robot {name}")]
        return {item.key: item.value for item in statuses[-1].values} if statuses else {}

    def kill(self):
        """Returns a function that starts the node again."""
        process = self.processes.pop()
        process.send_signal(signal.SIGKILL)
        process.wait()
        return lambda: self.processes.append(self.start_process(process.args))
