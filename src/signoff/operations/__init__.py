"""Every operation, declared once. docs/explanation/architecture.md says how to add one."""

from signoff.operations.actions import Actions
from signoff.operations.administration import People, Tokens
from signoff.operations.channels import Channels
from signoff.operations.controls import Controls
from signoff.operations.policies import Policies
from signoff.operations.questions import Questions
from signoff.operations.steps import Backend


class Operations(Actions, Questions, Controls):
    """The methods that `Gate` and `Client` share."""

    _backend: Backend

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.people = People(backend)
        self.tokens = Tokens(backend)
        self.channels = Channels(backend)
        self.policies = Policies(backend)
