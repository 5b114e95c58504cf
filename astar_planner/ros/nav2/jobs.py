"""The queue that takes action goals to the worker, and the results that it gives."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path

from astar_planner.ros.nav2.error_codes import GoalError

ALL_GOALS = -1


@dataclass(frozen=True)
class PathResult:
    """A path, and the index of the last goal that it reaches."""

    path: Path
    planning_time: Duration
    last_reached_index: int


@dataclass(eq=False)
class Job:
    """One goal of either action. Any thread may call `finish`, once."""

    start: PoseStamped | None
    goals: list[PoseStamped]
    planner_id: str
    allows_partial_path: bool
    finish: Callable[[PathResult | GoalError], None]
    stopped_by: GoalError | None = field(default=None, init=False)


class JobQueue:
    """The waiting jobs, and the running one."""

    def __init__(self) -> None:
        self.woken = threading.Event()
        self._lock = threading.Lock()
        self._waiting: deque[Job] = deque()
        self._running: Job | None = None

    @property
    def has_more(self) -> bool:
        """Whether a job is waiting."""
        return bool(self._waiting)

    def add(self, job: Job) -> None:
        """Queues a job, and wakes the worker."""
        with self._lock:
            self._waiting.append(job)
        self.woken.set()

    def take(self) -> Job | None:
        """The oldest waiting job, if any. The caller must finish it."""
        with self._lock:
            self._running = self._waiting.popleft() if self._waiting else None
            return self._running

    def withdraw(self, job: Job, reason: GoalError) -> None:
        """Finishes a job, if it has not begun."""
        with self._lock:
            if job in self._waiting:
                self._waiting.remove(job)
                job.finish(reason)

    def stop(self, job: Job, reason: GoalError) -> None:
        """Ends a job, begun or not."""
        job.stopped_by = reason
        self.withdraw(job, reason)
        self.woken.set()

    def stop_all(self, reason: GoalError) -> None:
        """Ends every job."""
        with self._lock:
            jobs = [*self._waiting, self._running]
        for job in filter(None, jobs):
            self.stop(job, reason)
