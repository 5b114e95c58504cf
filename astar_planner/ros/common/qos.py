"""The QoS profiles that the nodes share."""

from rclpy.qos import DurabilityPolicy, QoSProfile

TRANSIENT_LOCAL = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
VOLATILE = QoSProfile(depth=1)
MAP_UPDATES = QoSProfile(depth=1000)  # deep, as a later update does not make up for a lost one
