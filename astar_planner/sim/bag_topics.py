"""Finds one robot's topics among those of a bag."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from astar_planner.errors import MapError

GRID, PATH = "nav_msgs/msg/OccupancyGrid", "nav_msgs/msg/Path"
SCAN, TF = "sensor_msgs/msg/LaserScan", "tf2_msgs/msg/TFMessage"
POSE = "geometry_msgs/msg/PoseStamped"


class BagTopics(NamedTuple):
    """Which topics to read. A name that does not start with `/` is within the namespace.

    Attributes:
        namespace: None for the only one that has TF.
        scans: None for every `LaserScan` within the namespace.
    """

    namespace: str | None = None
    map: str = "map"
    goals: str = "goal_pose"
    scans: Collection[str] | None = None


class RobotConnections:
    """Those of a bag's connections that `topics` asks for, by what they carry.

    Raises a MapError if a topic that the user has named is not there.
    """

    def __init__(self, connections: Sequence[Any], topics: BagTopics) -> None:
        self._all, usual = [each for each in connections if each.msgcount], BagTopics()
        self._prefix = self._namespace(topics.namespace)
        self.maps = self._named(GRID, topics.map, is_needed=topics.map != usual.map)
        self.masks = self._named(GRID, "keepout_filter_mask")
        goals = self._named(POSE, topics.goals, is_needed=topics.goals != usual.goals)
        # Nav2 gets its goals by an action, which bags leave out, but its paths end at them.
        self.goals = goals or self._named(PATH, "plan")
        self.scans = [each for each in self._of_type(SCAN) if each.topic.startswith(self._prefix)]
        if topics.scans is not None:
            self.scans = [each for name in topics.scans for each in self._named(SCAN, name, True)]
        self.tf, self.static_tf = (
            self._named(TF, name) or self._named(TF, f"/{name}") for name in ("tf", "tf_static")
        )

    @property
    def events(self) -> list[Any]:
        """All but those of TF."""
        return [*self.maps, *self.masks, *self.goals, *self.scans]

    @property
    def summary(self) -> str:
        """The topics' names."""
        kinds = {"Map": self.maps, "Scans": self.scans, "Goals": self.goals}
        return " ".join(f"{kind}: {_topics_of(found)}." for kind, found in kinds.items())

    def _namespace(self, given: str | None) -> str:
        found = {each.topic.rpartition("/")[0] for each in self._of_type(TF)} or {""}
        grids = (each.topic for each in self._of_type(GRID))
        maps = {topic.removesuffix("/map") for topic in grids if topic.endswith("/map")}
        if found == {""} and maps and "" not in maps:  # robots that share one TF
            found = maps
        if given is None and len(found) > 1:
            raise MapError(f"it has several robots; choose by --namespace from {sorted(found)}")
        return f"/{(found.pop() if given is None else given).strip('/')}/".replace("//", "/")

    def _of_type(self, kind: str) -> list[Any]:
        return [each for each in self._all if each.msgtype == kind]

    def _named(self, kind: str, name: str, is_needed: bool = False) -> list[Any]:
        topic = name if name.startswith("/") else self._prefix + name
        found = [each for each in self._of_type(kind) if "/" + each.topic.lstrip("/") == topic]
        if is_needed and not found:
            others = _topics_of(self._of_type(kind))
            raise MapError(f"it has no topic {topic} of type {kind}; those it has are: {others}")
        return found


def _topics_of(connections: Sequence[Any]) -> str:
    return ", ".join(sorted({each.topic for each in connections})) or "none"
