"""The long polls of a server's callers. Only an answer that reaches whoever asked counts as handed over."""

from dataclasses import replace

from signoff.engine.decisions import answers
from signoff.engine.execution import run_and_wait
from signoff.engine.queries import read_access, token_scope
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model.records import QuestionRow
from signoff.runtime.io import IO
from signoff.views.caller import Caller


async def action(
    core: Core,
    io: IO,
    caller: Caller,
    id: str,
    timeout: float,
    state: str | None,
    question: str | None,
    *,
    patient: bool,
) -> tuple[Loaded, bool]:
    """The action, and whether the wait is over. `state` and `question` are what the caller saw last."""
    seen = (await io.store(read_access.action, core, caller, id)).row
    seen = replace(seen, state=state, question_id=question) if state else seen
    io.hands_over = io.hands_over and token_scope.proposed(caller, seen)
    return await run_and_wait.wait_at_most(core, io, seen, timeout, patient=patient)


async def question(core: Core, io: IO, caller: Caller, id: str, timeout: float) -> QuestionRow:
    seen = await io.store(read_access.question, core, caller, id)
    io.hands_over = io.hands_over and caller.kind == "agent"
    return await answers.wait(core, io, seen, timeout)
