"""What the gate's methods return, for annotations. Programs read these, and never build them."""

from signoff.operations.customer import Customer
from signoff.policy.changes import Difference
from signoff.sdk.function import GatedFunction
from signoff.views.action import Attempt, Case, Dropped, Earlier, Finding, Item, Vote
from signoff.views.administration import (
    Activation,
    Apart,
    Channel,
    Freeze,
    Person,
    PolicyChange,
    StoredPolicy,
    Tested,
    Token,
)
from signoff.views.customer import CustomerCard, CustomerUpdates
from signoff.views.question import Step
from signoff.views.reports import Brief, Consequences, Decision, Forecast, Grant, Review, TaskState

__all__ = [
    "Activation",
    "Apart",
    "Attempt",
    "Brief",
    "Case",
    "Channel",
    "Consequences",
    "Customer",
    "CustomerCard",
    "CustomerUpdates",
    "Decision",
    "Difference",
    "Dropped",
    "Earlier",
    "Finding",
    "Forecast",
    "Freeze",
    "GatedFunction",
    "Grant",
    "Item",
    "Person",
    "PolicyChange",
    "Review",
    "Step",
    "StoredPolicy",
    "TaskState",
    "Tested",
    "Token",
    "Vote",
]
