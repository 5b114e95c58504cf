"""One request of a goal session, and the states that it goes through."""

import enum
from dataclasses import dataclass
from typing import Generic

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Pose
from astar_planner.navigation.guidance import Guidance
from astar_planner.navigation.session_interfaces import Goal, SessionInputs, SettingsT


class SessionState(enum.Enum):
    """New inputs, or a new costmap object, start a request. Its state is one of these."""

    # The request still awaits its answer: a path, or an empty path if there is none.
    RECEIVED = "the request has not been looked at yet"
    WAITING_FOR_MAP = "no map has come"
    WAITING_FOR_TF = "the goal or the robot's pose lacks a transform, which may still come"
    PLANNING = "a search has begun"

    # No answer is due.
    IDLE = "there is no goal"
    FOLLOWING = "a path is published, and is checked at each step"
    NO_PATH = "the path is empty, and planning resumes when something changes"
    NO_START_POSE = "TF has no pose of the robot, and planning resumes when it has"
    ARRIVED = "the robot has reached the goal"
    REFUSED = "the goal was malformed, or its transform never came"
    CLOSED = "the session has ended"

    @property
    def awaits_answer(self) -> bool:
        """Whether the request has had neither a path nor an empty path."""
        return self.name in ("RECEIVED", "WAITING_FOR_MAP", "WAITING_FOR_TF", "PLANNING")


@dataclass
class SessionRequest(Generic[SettingsT]):
    """One set of inputs on one costmap.

    Attributes:
        waiting_since: When it came, or when the first of the unanswered ones that it replaced did.
        tf_wait_since: When its `transform_tolerance` began to run.
        follows_preemption: It replaced a request whose search got no time to finish.
        target: The goal in the map's frame, once that is known.
        guidance: What leads the robot there.
        near_goal: A newer goal that lies near `target`, and so does not preempt the search.
    """

    inputs: SessionInputs[SettingsT]
    costmap: Costmap | None
    waiting_since: float
    tf_wait_since: float
    follows_preemption: bool = False
    target: Pose | None = None
    guidance: Guidance[SettingsT] | None = None
    near_goal: Goal | None = None

    def take_over_from(self, old: "SessionRequest[SettingsT]", old_state: SessionState) -> None:
        """The waits of an unanswered request carry over, so a stream cannot put off the answer."""
        was_preempted = old_state is SessionState.PLANNING or old.follows_preemption
        lacked_tf = old_state is SessionState.WAITING_FOR_TF
        if lacked_tf:
            self.tf_wait_since = old.tf_wait_since
        if lacked_tf or (old_state.awaits_answer and was_preempted):
            self.waiting_since, self.follows_preemption = old.waiting_since, was_preempted

    def tf_wait_is_over(self, now: float) -> bool:
        """Whether a transform that is still missing fails it."""
        return now - self.tf_wait_since >= self.inputs.settings.transform_tolerance
