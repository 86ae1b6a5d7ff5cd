"""What the gate's methods return, for annotations. Programs read these, and never build them."""

from signoff.action import Attempt, Case, Finding, Item, Vote
from signoff.engine.freezes import Freeze
from signoff.engine.people import Person
from signoff.engine.tokens import Token
from signoff.function import GatedFunction
from signoff.notify.channels import Channel
from signoff.question import Step
from signoff.reports import Brief, Forecast, Grant, Review, TaskState

__all__ = [
    "Attempt",
    "Brief",
    "Case",
    "Channel",
    "Finding",
    "Forecast",
    "Freeze",
    "GatedFunction",
    "Grant",
    "Item",
    "Person",
    "Review",
    "Step",
    "TaskState",
    "Token",
    "Vote",
]
