"""The map that ships with the package, and a trip across it."""

import math
from pathlib import Path

from astar_planner.geometry import Pose
from astar_planner.sim.scene import Disc
from astar_planner.sim.trips import Trip

DEMO_MAP = Path(__file__).parents[1] / "demo_map" / "warehouse.yaml"
CHARGER, LOADING_DOCK = Pose(1.4, 16.2, 0.0), Pose(28.0, 2.0, -math.pi / 2)

# Barrels block the aisle that the map suggests, and someone paces the open floor.
DEMO_TRIP = Trip(
    CHARGER,
    LOADING_DOCK,
    [
        *(Disc(complex(11 + 0.2 * (index % 2), 13.15 + 0.7 * index), 0.3) for index in range(3)),
        Disc(24 + 8.8j, 0.25, waypoints=(28.5 + 8.8j, 24 + 8.8j)),
    ],
)
