"""Every operation, declared once. docs/explanation/architecture.md says how to add one."""

from signoff.model import bounds
from signoff.operations.actions import Actions
from signoff.operations.administration import People, Tokens
from signoff.operations.channels import Channels
from signoff.operations.controls import Controls
from signoff.operations.customer import Customer
from signoff.operations.policies import Policies
from signoff.operations.questions import Questions
from signoff.operations.steps import Backend, Viewer


class Operations(Actions, Questions, Controls):
    """The methods that `Gate` and `Client` share."""

    _backend: Backend

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.people = People(backend)
        self.tokens = Tokens(backend)
        self.channels = Channels(backend)
        self.policies = Policies(backend)

    def customer(
        self, actor: str, *, language: str | None = None, zone: str | None = None, tenant: str | None = None
    ) -> Customer:
        """What your app shows to this user. `language` is a tag or a whole Accept-Language header."""
        return Customer(self._backend, Viewer(bounds.name(actor, "actor"), tenant, language, zone))
