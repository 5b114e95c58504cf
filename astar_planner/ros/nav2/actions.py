"""`compute_path_to_pose` and `compute_path_through_poses`. No callback here waits or plans."""

from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from astar_planner.ros.common.private_api import WallClockNode
from astar_planner.ros.nav2 import distros
from astar_planner.ros.nav2.error_codes import GoalError
from astar_planner.ros.nav2.jobs import Job, JobQueue, PathResult

_RESULT_SECONDS = 10  # as in Nav2; rclpy would keep each path for 900 s


class PathAction:
    """As in Nav2, a new goal waits for the search under way, and replaces one that is waiting.

    Attributes:
        accepts_goals: Whether it accepts goals.
    """

    def __init__(self, node: Node, kind: Any, name: str, queue: JobQueue) -> None:
        self.accepts_goals = False
        self._node, self._kind, self._queue = node, kind, queue
        self._jobs: dict[bytes, tuple[Job, Future]] = {}  # by goal id, until they are answered
        self._server = ActionServer(
            WallClockNode(node),
            kind,
            name,
            self._execute,
            goal_callback=lambda _: (
                GoalResponse.ACCEPT if self.accepts_goals else GoalResponse.REJECT
            ),
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=_RESULT_SECONDS,
        )

    @property
    def is_busy(self) -> bool:
        """Whether a goal has yet to be answered."""
        return bool(self._jobs)

    def _on_accepted(self, handle: ServerGoalHandle) -> None:
        for earlier, _ in self._jobs.values():
            self._queue.withdraw(earlier, GoalError("NONE", "a newer goal has taken its place"))
        request, executor = handle.request, self._node.executor
        outcome = Future(executor=executor)
        job = Job(
            start=request.start if request.use_start else None,
            goals=distros.goals_of(request),
            planner_id=request.planner_id,
            allows_partial_path=hasattr(request, "goals"),
            finish=partial(executor.create_task, outcome.set_result),  # which wakes the executor
        )
        self._jobs[_id_of(handle)] = job, outcome
        self._queue.add(job)
        handle.execute()

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if unanswered := self._jobs.get(_id_of(handle)):
            self._queue.stop(unanswered[0], GoalError("NONE", "the goal was cancelled"))
        return CancelResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        outcome: PathResult | GoalError = await self._jobs[_id_of(handle)][1]
        del self._jobs[_id_of(handle)]
        result = self._kind.Result()
        if handle.is_cancel_requested:
            handle.canceled()
            return result
        if isinstance(outcome, GoalError):
            handle.abort()
            code = distros.error_code(result, outcome.code)
            return distros.filled(result, error_code=code, error_msg=str(outcome))
        handle.succeed()
        return distros.filled(result, **vars(outcome))


def _id_of(handle: ServerGoalHandle) -> bytes:
    return bytes(handle.goal_id.uuid)
