from typing import Any

import numpy as np
from numpy.typing import NDArray

from astar_planner.graphs.route_graph import Indices

class Instance:
    robots: int
    vertices: int
    unreachable: int
    def __init__(
        self,
        outgoing: tuple[Indices, Indices],
        incoming: tuple[Indices, Indices],
        starts: Indices,
        goals: Indices,
        is_wide: bool,
    ) -> None: ...
    @property
    def tables(self) -> NDArray[np.unsignedinteger[Any]]: ...
    def fill_tables(self, first: int, stop: int) -> None: ...
