"""What every process of a team but its leader does: take the same steps on its own shapes."""

from collections.abc import Callable
from pathlib import Path

from pfnet_core.datasets import open_dataset
from pfnet_core.storage.records import from_fields
from pfnet_core.training.course import Course
from pfnet_core.training.plan import Plan
from pfnet_core.training.team import Team


def follow(team: Team, data: str | None, should_stop: Callable[[], bool]) -> None:
    """`data` is where this machine has it, if not where the leader does."""
    told = team.hear()
    plan = from_fields(Plan, told["plan"], Path("the leader's plan"))
    course = Course(plan, open_dataset(data or plan.data), team)
    course.learner.load_state_dict(told["learner"])
    course.learner.join_team()
    for _ in course.take_steps(told["step"]):
        if team.any(should_stop()):
            break
