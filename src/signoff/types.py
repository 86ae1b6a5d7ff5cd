"""What the gate's methods return, for annotations. Programs read these, and never build them."""

from signoff.engine.decisions.freezes import Freeze
from signoff.engine.identity.people import Person
from signoff.engine.identity.tokens import Token
from signoff.engine.planning.active_policy import Activation, Apart
from signoff.engine.planning.policy_tests import Tested
from signoff.notify.channels import Channel
from signoff.policy.changes import Difference
from signoff.sdk.function import GatedFunction
from signoff.views.action import Attempt, Case, Finding, Item, Vote
from signoff.views.question import Step
from signoff.views.reports import Brief, Forecast, Grant, PolicyChange, Review, StoredPolicy, TaskState

__all__ = [
    "Activation",
    "Apart",
    "Attempt",
    "Brief",
    "Case",
    "Channel",
    "Difference",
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
