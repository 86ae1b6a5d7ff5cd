"""How a command gets its gate: on a database, in the user's program, or at a server."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Annotated, Any, TypeAlias, get_type_hints

from signoff.cli import options
from signoff.cli.options import By, Db, Tenant
from signoff.cli.output import tell
from signoff.engine.core import DEFAULT_TENANT
from signoff.gate import Gate
from signoff.model.errors import SignoffError
from signoff.store.database import locate
from signoff.store.probe import is_set_up

AnyGate: TypeAlias = Gate
#: The person who runs the command, who must be known. `By` is for a command that can do without.
Me = Annotated[str, "--by"]

_WHERE = {"db": Db}


def on_gate(command: Callable[..., None], *, create: bool = False) -> Callable[..., None]:
    """Make a command of `command(gate, ...)`. It gains the options that say where the gate is.

    Its `app`, if it has one, is opened. Its `by` and `tenant` are filled in where they were left out.
    """
    hints = get_type_hints(command, include_extras=True)
    needs_person, needs_tenant = hints.get("by") == Me, hints.get("tenant") == Tenant

    @functools.wraps(command)
    def run(**given: Any) -> None:
        with _open(given.get("app"), create, **{name: given.pop(name) for name in _WHERE}) as gate:
            if needs_person:
                given["by"] = person(given["by"])
            if needs_tenant:
                given["tenant"] = given["tenant"] or DEFAULT_TENANT
            command(gate, **given)

    _, *own = inspect.signature(command).parameters.values()
    shown = {each.name: (hints[each.name], each.default) for each in own}
    shown |= {"by": (By, None)} if needs_person else {}
    shown |= {"tenant": (options.OwnTenant, None)} if needs_tenant else {}
    shown |= {name: (option, None) for name, option in _WHERE.items()}
    parameter = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter(name, annotation=hint, default=default) for name, (hint, default) in shown.items()]
    )
    run.__annotations__ = {name: hint for name, (hint, _) in shown.items()}
    return run


def _open(app: str | None, create: bool, db: str | None) -> AbstractContextManager[AnyGate]:
    if app:
        return options.open_app(app, db)
    is_new = create and not is_set_up(locate(db))
    gate = options.open_gate(db, create=create)
    if is_new:
        tell(f"Created the database {gate._core.db.name}.", stderr=True)
    return gate


def person(by: str | None) -> str:
    if not by:
        raise SignoffError("person_required", "Say who you are, with --by NAME or in SIGNOFF_USER.")
    return by


def tenants(gate: AnyGate, by: str | None, named: str | None) -> Sequence[str]:
    """Where to look for what waits: in the tenant that is named, or else wherever the person is enrolled."""
    return [named] if named else (gate.people._tenants(by) if by else []) or [DEFAULT_TENANT]


def has_tools(gate: AnyGate) -> bool:
    return bool(gate.schemas())


def command(gate: AnyGate, *words: str, by: str | None = None, tenant: str | None = None) -> str:
    """A command to suggest, for the same gate."""
    who = ["--by", by] if by else []
    where = ["--tenant", tenant] if tenant not in (None, DEFAULT_TENANT) else []
    return options.command(gate, *words, *who, *filter(None, where))
