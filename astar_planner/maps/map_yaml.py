"""Reads the YAML file of a map_server map."""

import math
import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import yaml

from astar_planner.errors import MapError
from astar_planner.geometry import Pose
from astar_planner.maps.files import check_file, user_path
from astar_planner.maps.yaml_text import with_plain_spaces, yaml_errors

MAX_YAML_BYTES = 65_536
_MODES = ("trinary", "scale", "raw")
_TRUE, _FALSE = ("true", "yes", "on", "y"), ("false", "no", "off", "n")


@dataclass(frozen=True)
class MapYaml:
    """The keys that map_server reads."""

    image: Path
    resolution: float
    origin: Pose
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: str


def read_map_yaml(path: Path) -> MapYaml:
    """The file's settings, checked."""
    keys = _MapYamlKeys(_parse(path))
    mode = keys.text("mode").lower() if keys.has("mode") else "trinary"
    if mode not in _MODES:
        raise MapError(f"mode must be trinary, scale or raw, got {mode!r}")
    settings = MapYaml(
        image=_locate_image(keys.text("image"), path.parent),
        resolution=keys.number("resolution"),
        origin=keys.pose("origin"),
        negate=keys.flag("negate"),
        occupied_thresh=keys.number("occupied_thresh"),
        free_thresh=keys.number("free_thresh"),
        mode=mode,
    )
    # map_server accepts any thresholds, and then shows a map without walls.
    if mode != "raw" and not 0 <= settings.free_thresh <= settings.occupied_thresh <= 1:
        raise MapError(
            "the thresholds must keep 0 <= free_thresh <= occupied_thresh <= 1, "
            f"got {settings.free_thresh:g} and {settings.occupied_thresh:g}"
        )
    return settings


def _parse(path: Path) -> yaml.MappingNode:
    hint = "give the map's YAML file, which names its image"
    check_file(path, MAX_YAML_BYTES, f" for YAML; {hint}")
    with yaml_errors(f"; {hint}"):
        root = yaml.compose(with_plain_spaces(path.read_bytes()), Loader=yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):
        raise MapError(f"holds no 'key: value' lines; {hint}")
    return root


class _MapYamlKeys:
    """Converts each value from its text, as map_server does: `5e-2` and `"0.05"` are numbers."""

    def __init__(self, root: yaml.MappingNode) -> None:
        self._entries: list[tuple[str, yaml.Node]] = [
            (name.value.lower(), node) for name, node in root.value if isinstance(name.value, str)
        ]

    def has(self, key: str) -> bool:
        return any(name == key for name, _ in self._entries)

    def text(self, key: str) -> str:
        return _text(key, self._node(key))

    def number(self, key: str) -> float:
        return _number(key, self._node(key))

    def flag(self, key: str) -> bool:
        text = self.text(key).lower()
        if text in _TRUE + _FALSE:
            return text in _TRUE
        try:
            return int(text.removesuffix(".0")) != 0
        except ValueError:
            raise MapError(f"{key} must be 0, 1, true or false, got {text!r}") from None

    def pose(self, key: str) -> Pose:
        node = self._node(key)
        if not isinstance(node, yaml.SequenceNode) or len(node.value) != 3:
            raise MapError(f"{key} must be a list of three numbers: [x, y, yaw]")
        x, y, yaw = (_number(key, item) for item in node.value)
        return Pose(x, y, 0.0 if math.isnan(yaw) else yaw)  # some SLAM tools write nan for 0

    def _node(self, key: str) -> yaml.Node:
        nodes = [node for name, node in self._entries if name == key]
        if not nodes:
            raise MapError(f"the key '{key}' is missing")
        if len(nodes) > 1:
            raise MapError(f"the key '{key}' is given {len(nodes)} times; keep one")
        return nodes[0]


def _text(key: str, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value:
        raise MapError(f"{key} must have a single value")
    return str(node.value).strip()


def _number(key: str, node: yaml.Node) -> float:
    text = _text(key, node)
    try:
        return float(text.lower().replace(".nan", "nan"))
    except ValueError:
        raise MapError(f"{key} must be a number such as 0.05, got {text!r}") from None


def _locate_image(name: str, folder: Path) -> Path:
    written = PureWindowsPath(name)  # understands both kinds of slash
    is_absolute = bool(written.anchor) or name.startswith("~/")
    beside = [written.name] if is_absolute else []
    for spelling in (name, str(user_path(written.as_posix())), *beside):
        if os.path.exists(folder / spelling):
            return folder / spelling
    nor_beside = f", nor is {written.name!r} beside the YAML file" if is_absolute else ""
    raise MapError(f"the image {name!r} is not found{nor_beside}")
