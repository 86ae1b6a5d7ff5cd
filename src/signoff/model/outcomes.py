"""What a tool is told about its run, and what tools and reconcilers answer."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from signoff.model.errors import SignoffError
from signoff.model.preview import Target


def _not_running(*_: object) -> Any:
    raise SignoffError("not_executing", "Only a running tool has a token or an operation to record.")


@dataclass(frozen=True, kw_only=True)
class Execution:
    """Injected into a parameter annotated `Execution`.

    Act on `targets`, which are the ones that people saw, and give `idempotency_key` to the provider: it
    is the same on every attempt. In an item-by-item batch both belong to the current item. In a
    compensation, `original` is the result of the action being undone, or of that item of a batch.

    A preview may take it too. There `targets` is empty, unless the plan is a remainder or a
    compensation and so covers only these.
    """

    idempotency_key: str = ""
    targets: tuple[Target, ...] = ()
    attempt: int = 0
    action_id: str = ""
    plan_hash: str = ""
    tenant: str = ""
    actor: str = ""
    original: Any = None
    operation_id: str | None = None
    _sign: Callable[[], str] = field(default=_not_running, repr=False, compare=False)
    _record: Callable[[str], None] = field(default=_not_running, repr=False, compare=False)

    @property
    def token(self) -> str:
        """A short-lived JWT with which the service behind the tool can check that this call was approved."""
        return self._sign()

    def record_operation(self, operation_id: str) -> None:
        """Store the provider's id for this operation now, so that it survives a crash."""
        self._record(operation_id)


class NoEffect(Exception):
    """Raised by a tool that is certain that nothing happened. `retry` asks for a few more attempts."""

    def __init__(self, reason: str = "", *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


class Stale(Exception):
    """Raised by a preview whose target has gone, or by a tool whose conditional write was refused."""


@dataclass(frozen=True)
class Applied:
    """It happened. A tool may return this too, to name the provider's operation or the new versions.

    `versions` maps a target's id, or its name, to its version after the change. A compensation goes stale if it
    finds another.
    """

    result: Any = None
    _: KW_ONLY
    operation_id: str | None = None
    versions: Mapping[Any, Any] | None = None


@dataclass(frozen=True)
class NotApplied:
    """Proof that it did not happen and now cannot, such as a request that the provider has voided."""

    detail: str = ""


@dataclass(frozen=True)
class NotSeen:
    """The provider shows no trace of it. That is no proof: the request may still be in flight."""

    detail: str = ""


@dataclass(frozen=True)
class Conflict:
    """What the provider shows does not match the plan. A person must look."""

    detail: str
