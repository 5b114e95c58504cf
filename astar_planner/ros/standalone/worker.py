"""The thread that runs `planner_node`'s goal session, and so owns its costmap and planner."""

import threading
import time
from collections.abc import Mapping
from typing import Any

from astar_planner.navigation.goal_session import GoalSession
from astar_planner.navigation.request import PlanningRequest
from astar_planner.navigation.session_status import StatusLevel, StatusReporter
from astar_planner.params.node_settings import NodeSettings
from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.error_reporting import logging_exceptions, reason_of
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.costmap.updater import CostmapUpdater
from astar_planner.ros.standalone.current_planner import CurrentPlanner
from astar_planner.ros.standalone.display import Display
from astar_planner.ros.standalone.publishers import PlannerPublishers

_TF_POLL_SECONDS = 0.02
_ROBOT_POLL_SECONDS = 0.1


class SessionWorker:
    """Steps the session whenever a callback wakes it, and at least ten times a second."""

    def __init__(
        self,
        settings: NodeSettings,
        updater: CostmapUpdater,
        planners: CurrentPlanner,
        frames: Frames,
        publishers: PlannerPublishers,
        diagnostics: Diagnostics,
        display: Display,
    ) -> None:
        self._frames, self._display = frames, display
        self._updater, self._publishers, self._diagnostics = updater, publishers, diagnostics
        status = self._status = StatusReporter(self._report, reason_of)
        # Steady time, so that a paused simulation cannot leave a goal waiting for ever.
        self._session = GoalSession(
            settings,
            updater,
            planners,
            frames,
            publishers,
            status,
            time.monotonic,
            updater.motion,
        )
        self._woken, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="planner", daemon=True)

    def start(self) -> None:
        """Starts the thread."""
        self._thread.start()

    def submit(self, **changes: Any) -> None:
        """Replaces fields of `SessionInputs`. Only the executor's thread may call it."""
        self._session.submit(**changes)
        self.wake()

    def last_request(self) -> tuple[PlanningRequest, NodeSettings] | None:
        """The latest that was put to the planner, and the node's settings."""
        request = self._session.last_request
        return (request, self._session.settings) if request else None

    def wake(self) -> None:
        """Has the session step now, as a map or a sensor reading has come."""
        self._woken.set()

    def close(self) -> None:
        """Cancels the search, waits for the thread to end, and withdraws the path."""
        self._closing = True
        self._session.cancel()
        self.wake()
        self._thread.join()
        self._session.close()

    def _run(self) -> None:
        session, updater = self._session, self._updater
        while not self._closing:
            self._woken.clear()
            with logging_exceptions():
                if session.step():
                    self.wake()
            with logging_exceptions():
                self._frames.catch_up()
                self._publishers.publish_progress(session.goals_reached)
                self._publish_costmap()
                self._display.publish(session, self._status)
                if self._publishers.explored_has_new_subscriber():
                    session.publish_explored()
            reading_awaits_tf = updater.costmap and updater.observations.awaits_tf
            awaits_tf = reading_awaits_tf or session.may_get_transform
            self._woken.wait(_TF_POLL_SECONDS if awaits_tf else _ROBOT_POLL_SECONDS)

    def _publish_costmap(self) -> None:
        updater, frequency = self._updater, self._session.settings.publish_frequency
        if updater.costmap and updater.is_complete:
            self._publishers.publish_costmap_if_due(updater.costmap, updater.frame, frequency)

    def _report(self, level: StatusLevel, text: str, values: Mapping[str, object]) -> None:
        self._diagnostics.report(bytes([level]), text, values)
