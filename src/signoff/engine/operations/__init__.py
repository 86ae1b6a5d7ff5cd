"""The way into the engine: admit the caller, run the operation's use case, and turn its result into a view."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from signoff.engine.decisions import (
    break_glass,
    edits,
    first_seen,
    freezes,
    grants,
    hand_back,
    narrow,
    reconsider,
    resolve,
    undo_files,
)
from signoff.engine.operations import decisions, lists, policies, results, steps
from signoff.engine.planning import followers
from signoff.engine.queries import read_access, token_scope
from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT, same
from signoff.operations.declaration import ANYONE, Operation
from signoff.runtime.io import BLOCKING, IO, run
from signoff.views.caller import Caller

#: Importing a module registers its use cases. These import the rest, except the channels, which are in `notify`.
_USE_CASES = (
    *(break_glass, edits, first_seen, freezes, grants, hand_back, narrow, reconsider, resolve, undo_files),
    *(decisions, lists, policies, steps),
)
#: Importing this registers what follows the end of an action that others come after.
_SETTLERS = (followers,)
#: The parameters that say who is calling, and so are not passed on.
_ABOUT_THE_CALLER = frozenset({"by", "tenant", "channel", "for_model"})


async def perform(core: Core, io: IO, caller: Caller | None, operation: Operation, arguments: dict[str, Any]) -> Any:
    """With no `caller`, it is performed for code that holds the gate."""
    result = await run_use_case(core, io, caller, operation, arguments)
    kind, many = operation.gives
    if many:
        return many(results.view(core, caller, kind, each) for each in result)
    if caller is None and kind in results.NEED_NO_READ:
        return results.view(core, None, kind, result)
    return await io.store(results.view, core, caller, kind, result)


def for_records(core: Core, caller: Caller, declared: Any, **arguments: Any) -> Any:
    """Perform a declared method, for a front end that words the result itself from the engine's records."""
    return run(run_use_case(core, BLOCKING, caller, declared.operation, declared.operation.bind((), arguments)))


async def run_use_case(
    core: Core, io: IO, caller: Caller | None, operation: Operation, arguments: dict[str, Any]
) -> Any:
    """The result is the engine's own records. A route pages through a list of them before it makes their views."""
    given = {name: value for name, value in arguments.items() if name not in _ABOUT_THE_CALLER}
    if caller is None:
        caller = _trusted(arguments)
    else:
        caller, given = await io.store(_checked, core, caller, operation, arguments, given)
    assert operation.use_case, f"No use case serves {operation.name}."
    if operation.use_case_is_async:
        return await operation.use_case(core, io, caller, **given)
    return await io.store(operation.use_case, core, caller, **given)


def _trusted(arguments: dict[str, Any]) -> Caller:
    tenant, by = arguments.get("tenant"), arguments.get("by")
    return Caller(
        DEFAULT_TENANT if tenant is None else bounds.name(tenant, "tenant"),
        "" if by is None else by,
        "agent" if by is None else "person",
        channel=arguments.get("channel", "library"),
        trusted=True,
        any_tenant=tenant is None,
    )


def _checked(
    core: Core, caller: Caller, operation: Operation, arguments: dict[str, Any], given: dict[str, Any]
) -> tuple[Caller, dict[str, Any]]:
    """The caller and the arguments as the use case gets them: under the relayed name, and with the stored task."""
    named = {operation.subject[0]: arguments[operation.subject[1]]} if operation.subject else {}
    task, by = given.get("task") if operation.is_step else None, arguments.get("by")
    named |= {"task": task.id} if task else {}
    about = admit(core, caller, operation.who, operation.summary, named, user=task.actor if task else by)
    if arguments.get("tenant") not in (None, caller.tenant):
        raise SignoffError("forbidden", f"{caller.name} is in the tenant {caller.tenant}, and can act in no other.")
    if operation.is_relayed and about and caller.kind == "app":
        caller = replace(caller, name=token_scope.decider(core, caller, about, by, says_yes=operation.says_yes))
    elif by is not None and not same(by, caller.name):
        raise token_scope.refusal(core, caller, about, f"{caller.name} speaks for nobody else.")
    if task and caller.kind == "app":
        ref = token_scope.task_of_user(core, caller, task.id, task.actor)
        caller, given = replace(caller, name=ref.actor), given | {"task": ref}
    elif task:
        task_id = task.id if task.id is not None else getattr(about, "task_id", "")
        given = given | {"task": token_scope.task(core, caller, task_id, task.actor, task.goal)}
    return caller, given


def admit(
    core: Core, caller: Caller, who: tuple[str, ...], doing: str, named: Mapping[str, str], user: str | None = None
) -> token_scope.Subject | None:
    """Find what the request names in the caller's tenant, then refuse a caller whose kind is not in `who`.

    `user` is the one for whom an app speaks, once that is known.
    """
    kind = next((each for each in ("action", "question", "grant") if each in named), None)
    about = token_scope.subject(core, caller, kind, named[kind]) if kind else None
    if caller.kind == "app" and (kind or ("task" in named and "app" in who)):
        _hide_from_app(core, caller, kind or "task", named[kind or "task"], about, user, is_read=who == ANYONE)
    if caller.kind not in who:
        takes = " or ".join(f"{'a' if each == 'person' else 'an'} {each}'s" for each in who)
        why = f"{doing}: refused. This takes {takes} token, and {caller.name} is no such caller."
        raise token_scope.refusal(core, caller, about or token_scope.task_if_any(core, caller, named.get("task")), why)
    return about


def _hide_from_app(
    core: Core,
    caller: Caller,
    kind: str,
    id: str,
    about: token_scope.Subject | None,
    user: str | None,
    *,
    is_read: bool,
) -> None:
    """What is not its user's, or is beyond its token, is refused like what does not exist. An app starts no task."""
    about, missing = about or token_scope.task_if_any(core, caller, id), bounds.not_found(kind, id)
    with read_access.reading(core, caller) as sight:
        if about and getattr(sight, kind)(about) and (user is None or token_scope.concerns(about, user)):
            return
    raise missing if is_read or not about else token_scope.refusal(core, caller, about, missing.message, missing.code)
