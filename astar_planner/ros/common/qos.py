"""The QoS profiles that the nodes share."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

TRANSIENT_LOCAL = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
VOLATILE = QoSProfile(depth=1)
MAP_UPDATES = QoSProfile(depth=1000)  # deep, as a later update does not make up for a lost one
TRACKS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)  # one message for each
