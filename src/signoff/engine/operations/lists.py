"""The lists that are read whole. Each holds what its caller may read, and names the order of its pages."""

from operator import attrgetter

from signoff.engine.decisions import freezes
from signoff.engine.identity import people, tokens
from signoff.engine.queries import queues, read_access, visible
from signoff.engine.transaction.context import Core
from signoff.model.names import same
from signoff.model.records import ActionRow, GrantRow, QuestionRow
from signoff.operations.administration import People, Tokens
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.operations.questions import Questions
from signoff.views.administration import Freeze, Person, Token
from signoff.views.caller import Caller

_ID = attrgetter("id")

serves(Controls.held_tasks, cursor=attrgetter("task.id"))(visible.held_tasks)
serves(Controls.recovery, cursor=_ID)(visible.recovery)
serves(Controls._list_reviews, cursor=lambda found: found[0].action_id)(visible.reviews)


@serves(Controls._get_case)
def case(core: Core, caller: Caller, id: str) -> ActionRow:
    return read_access.action(core, caller, id).row


@serves(Questions._list_questions, cursor=_ID)
def questions(core: Core, caller: Caller, task: str | None, actor: str | None, mine: bool) -> list[QuestionRow]:
    rows = visible.questions(core, caller, mine=mine, task_id=task)
    return [row for row in rows if actor is None or same(actor, row.actor)]


@serves(Controls.grants, cursor=_ID)
def grants(core: Core, caller: Caller, task: str | None, tool: str | None) -> list[GrantRow]:
    rows = queues.grants(core, caller.tenant)
    with read_access.reading(core, caller) as sight:
        return [row for row in rows if task in (None, row.task_id) and tool in (None, row.tool) and sight.grant(row)]


@serves(Controls.freezes, cursor=lambda each: f"{each.at.isoformat()} {each.agent!r} {each.tool!r}")
def freezes_in_force(core: Core, caller: Caller) -> list[Freeze]:
    read_access.require(core, caller, "freezes")
    return freezes.in_force(core, caller.tenant)


@serves(People.list, cursor=_ID)
def all_people(core: Core, caller: Caller) -> list[Person]:
    read_access.require(core, caller, "people")
    return people.everyone(core, caller.tenant)


@serves(Tokens.list, cursor=_ID)
def all_tokens(core: Core, caller: Caller) -> list[Token]:
    read_access.require(core, caller, "tokens")
    return tokens.bearers(core, caller.tenant)
