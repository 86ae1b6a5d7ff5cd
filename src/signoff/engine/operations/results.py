"""What a use case returns becomes a view here, without what its caller may not read."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from signoff.engine.decisions.together import Decided
from signoff.engine.operations import for_apps
from signoff.engine.planning import task_steps
from signoff.engine.queries import consequences, grant_terms, queues, read_access, snapshots, task_state
from signoff.engine.queries.task_messages import brief_message
from signoff.engine.transaction.action_record import by_id
from signoff.engine.transaction.context import Core
from signoff.model import times
from signoff.model.names import same
from signoff.model.records import ActionRow, GrantRow, TaskRow
from signoff.views.action import Action, Case
from signoff.views.administration import Token
from signoff.views.caller import Caller
from signoff.views.question import Question, Step
from signoff.views.reports import Decision, Forecast, Grant, Review, TaskState, Turn


def _case(core: Core, row: ActionRow) -> Case:
    with core.db.read() as session:
        return snapshots.case(core, queues.history(session, row.id))


def _task(core: Core, task: TaskRow | task_state.Picture) -> TaskState:
    """A row is shown as the change left it, whatever has happened to the task since."""
    return snapshots.task_state(task_state.around(core, task) if isinstance(task, TaskRow) else task)


def _grant(core: Core, row: GrantRow) -> Grant:
    with core.db.read() as session:
        terms = tuple(grant_terms.of(session, row))
    return replace(snapshots.grant(row), terms=tuple(map(str, terms)), _terms=terms)


def _decision(_: Core, decided: Decided) -> Decision:
    row, refusal = decided.loaded.row, decided.refusal
    return Decision(
        row.id, None if refusal else row.state, refusal.code if refusal else None, str(consequences.after(decided))
    )


_VIEWS: dict[Any, Callable[[Core, Any], Any]] = {
    Action: snapshots.action,
    Question: snapshots.question,
    Forecast: lambda _, ruling: snapshots.forecast(ruling),
    Grant: _grant,
    Decision: _decision,
    Review: lambda core, found: snapshots.review(core, *found),
    Case: _case,
    TaskState: _task,
    type(None): lambda *_: None,
}
#: These views are made without the database, so an async caller needs no thread for them.
NEED_NO_READ = frozenset({Action, Question, Forecast, Turn})


def view(core: Core, caller: Caller | None, kind: Any, result: Any) -> Any:
    """A result of any other `kind` is a view already. With no `caller`, nothing is withheld."""
    made = _VIEWS[kind](core, result) if kind in _VIEWS else result
    if caller and caller.kind == "app":
        return for_apps.view(made, times.moment(core.db.now()))
    return made if caller is None else _withheld(core, caller, made)


def _withheld(core: Core, caller: Caller, made: Any) -> Any:
    """Evidence is only for those who decide, and a lease's id only for its holder."""
    if caller.token and caller.token.tools is not None:
        made = _for_tools(caller.token, made)
    if isinstance(made, Action):
        if made.steps:
            made = replace(made, steps=[_withheld(core, caller, step) for step in made.steps])
        readable = made._plan.head.get("evidence") and _reads_evidence(core, caller, made.id)
        return made if readable else replace(made, _plan=made._plan.without_evidence())
    if isinstance(made, TaskState):
        return made if caller.kind == "person" and same(made.holder, caller.name) else replace(made, _lease_id=None)
    if isinstance(inner := getattr(made, "action", None), Action):
        return replace(made, action=_withheld(core, caller, inner))
    return made


def _for_tools(token: Token, made: Any) -> Any:
    """A token that may not use a tool learns that it was called, but neither with what nor what it returned."""

    def shown(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(
            each if token._may_use(each.tool) else replace(each, arguments=None, result=None) for each in steps
        )

    if isinstance(made, Question):
        return replace(made, steps=shown(made.steps))
    if isinstance(made, Action) and made.earlier:
        bare: dict[str, Any] = {"summary": None, "arguments": None, "_detail": None}
        made = replace(made, earlier=tuple(e if token._may_use(e.tool) else replace(e, **bare) for e in made.earlier))
    if isinstance(made, Action) and any(each.steps for each in made.questions):
        return replace(made, questions=tuple(_for_tools(token, each) for each in made.questions))
    if isinstance(made, TaskState) and (brief := made.brief):
        lists: dict[str, Any] = {name: shown(getattr(brief, name)) for name in task_steps.LISTS}
        brief = replace(brief, **lists)
        return replace(made, brief=replace(brief, message=brief_message(asdict(brief))))
    return made


def _reads_evidence(core: Core, caller: Caller, action_id: str) -> bool:
    with read_access.reading(core, caller) as sight:
        return sight.evidence(by_id(sight.session, ActionRow, action_id, caller.tenant))
