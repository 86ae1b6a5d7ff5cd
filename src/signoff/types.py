"""What the gate's methods return, for annotations. Programs read these, and never build them."""

from signoff.engine.freezes import Freeze
from signoff.engine.people import Person
from signoff.engine.policies import Activation, Apart
from signoff.engine.policy_tests import Tested
from signoff.engine.tokens import Token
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
