"""The folder in which a node saves requests. It deletes the oldest to stay within its limit."""

import io
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from astar_planner.maps.files import user_path
from astar_planner.navigation.request import PlanningRequest
from astar_planner.navigation.request_file import SUFFIX, write_request
from astar_planner.navigation.settings import SavingSettings

_NAME = re.compile(rf"request_\d{{8}}_\d{{6}}_\d{{6}}\{SUFFIX}")  # no other file is ever deleted
_MAX_FILES = 1000  # as the folder is listed for each new one


def save_request(request: PlanningRequest, settings: SavingSettings) -> Path:
    """Returns the new file, or raises a ValueError that says why there is none."""
    ros_home = os.environ.get("ROS_HOME") or "~/.ros"
    folder = user_path(settings.request_folder or f"{ros_home}/astar_planner").absolute()
    write_request(request, content := io.BytesIO())
    room = settings.request_folder_limit * 1e6 - len(content.getvalue())
    if room < 0:
        raise ValueError("the request alone is larger than request_folder_limit")
    file = folder / f"request_{datetime.now():%Y%m%d_%H%M%S_%f}{SUFFIX}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            file.write_bytes(content.getvalue())
        except OSError:
            file.unlink(missing_ok=True)  # a full disk leaves a part of it
            raise
        _keep_newest(folder, room, file)
    except OSError as error:
        raise ValueError(f"{folder} cannot be written: {error.strerror or error}") from error
    return file


def save_if_wanted(request: PlanningRequest, settings: SavingSettings, has_failed: bool) -> str:
    """Obeys `save_requests`, and never raises. Returns a sentence to end the node's message."""
    if settings.save_requests not in ("all", "failed" if has_failed else "all"):
        return ""
    try:
        return f". The request is saved as {save_request(request, settings)}"
    except ValueError as error:
        return f". The request cannot be saved: {error}"


def _keep_newest(folder: Path, room: float, new: Path) -> None:
    older = [file for file in folder.iterdir() if _NAME.fullmatch(file.name) and file != new]
    for count, file in enumerate(sorted(older, reverse=True), start=2):
        with suppress(FileNotFoundError):  # another node may share the folder
            room -= file.stat().st_size
            if room < 0 or count > _MAX_FILES:
                file.unlink()
