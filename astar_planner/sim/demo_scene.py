"""The map that ships with the package, and a trip across it."""

import math
from pathlib import Path

from astar_planner.geometry import Pose
from astar_planner.sim.scene import Disc
from astar_planner.sim.trips import Trip

DEMO_MAP = Path(__file__).parents[1] / "demo_map" / "warehouse.yaml"
CHARGER, LOADING_DOCK = Pose(1.4, 16.2, 0.0), Pose(28.0, 2.0, -math.pi / 2)
_WALKS = (  # from, to, and m/s
    (24 + 8.8j, 28.5 + 8.8j, 1.0),
    (28.5 + 12.4j, 24 + 11.6j, 1.2),
    (27.4 + 3.2j, 27.4 + 14j, 1.3),
    (23.8 + 15j, 23.8 + 2j, 1.1),
    (24 + 3.3j, 30 + 2.8j, 0.9),
    (6 + 16.9j, 24 + 16.9j, 1.3),
)

# Barrels block the aisle that the map suggests, and people walk to and fro on the open floor.
DEMO_TRIP = Trip(
    CHARGER,
    LOADING_DOCK,
    [
        *(Disc(complex(11 + 0.2 * (index % 2), 13.15 + 0.7 * index), 0.3) for index in range(3)),
        *(Disc(here, 0.25, (there, here), speed) for here, there, speed in _WALKS),
    ],
)
