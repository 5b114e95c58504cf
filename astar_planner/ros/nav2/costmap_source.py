"""Where a server's costmap comes from."""

from typing import Protocol

from astar_planner.costmap.costmap import Costmap
from astar_planner.ros.params.costmap_section import CostmapSection


class CostmapSource(Protocol):
    """Exists from configure to cleanup. Callbacks call `configure`; the worker calls the rest."""

    section: CostmapSection

    def configure(self, section: CostmapSection) -> None:
        """Applies new parameters, or raises ValueError."""

    def refresh(self) -> Costmap | None:
        """Applies the inputs that have come. None until there is a map."""

    def publish(self) -> None:
        """Publishes the costs, if that is due."""

    def missing_input(self) -> str:
        """The input that a goal has to wait for, if any."""

    def close(self) -> None:
        """Ends its subscriptions, once the worker has stopped."""
