"""A step in the form in which targets are listed and dropped."""

from signoff.model import gist
from signoff.model.plan import Plan
from signoff.model.preview import Target


def step_id(number: int | None, tool: str) -> str:
    return f"{number} ({tool})"


def as_target(number: int | None, tool: str, plan: Plan) -> Target:
    """With no preview of its own, its arguments tell it apart."""
    preview, telling = plan.preview, None if plan.head.get("computed") else gist.of_arguments(plan.args)
    summary = " · ".join(filter(None, [preview.summary if preview else None, telling]))
    return Target("step", step_id(number, tool), after=summary or None, amount=preview.amount if preview else None)
