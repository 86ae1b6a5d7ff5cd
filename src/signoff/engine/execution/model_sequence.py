"""A sequence that a model proposes through its tool. The steps are of the gate's own tools, or of its host's."""

from dataclasses import replace
from functools import partial

from signoff.engine.execution import hosted, propose, turn_places
from signoff.engine.execution.hosted import Turn
from signoff.engine.execution.run_and_wait import hand_over, run_steps
from signoff.engine.planning import active_policy, hosted_tool, sequence_plan, sequence_seal
from signoff.engine.planning.draft import Draft, read_call
from signoff.engine.transaction.action_record import Loaded, by_id
from signoff.engine.transaction.context import Core
from signoff.model import bounds, sequence_tool, sequences
from signoff.model.bounds import not_found
from signoff.model.calls import Call, RawArgs
from signoff.model.errors import SignoffError
from signoff.model.hosting import StepTools
from signoff.model.phrase import say
from signoff.model.records import ActionRow
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.tools.registry import check_name


async def of_own_tools(core: Core, io: IO, call: Call) -> Loaded:
    draft = _draft(core, call, None)
    loaded = await propose.take(core, io, replace(call, tool=sequences.TOOL), None, draft)
    assert isinstance(loaded, Loaded)
    return loaded


async def call(core: Core, io: IO, call: Call, given: StepTools, action_id: str | None) -> Turn:
    """Propose it; or, with `action_id`, go on with it. The answer is then the step whose turn it is, if any."""
    if action_id is None:
        return await _propose(core, io, call, given)
    await io.store(_require_own, core, call, action_id)
    sequence, step = await run_steps(core, io, action_id)
    if step and not sequence.waits:
        return Turn(step)
    return Turn(await hand_over(core, io, await io.store(core.load, sequence.id)))


async def _propose(core: Core, io: IO, call: Call, given: StepTools) -> Turn:
    if active_policy.is_due(core):
        await io.store(active_policy.at_work, core)
    draft = await io.store(_with_hosted, core, call, given)
    try:
        found = await propose.take(core, io, replace(call, tool=sequences.TOOL), None, draft)
    except turn_places.TooEarly:
        return Turn(early=True)
    return Turn(found) if isinstance(found, Loaded) else Turn(reads=[step.unread for step in draft.steps or ()])


def _require_own(core: Core, call: Call, action_id: str) -> None:
    with core.db.read() as session:
        row = by_id(session, ActionRow, action_id, call.task.tenant)
    if row.task_id != call.task.id or not row.is_sequence:
        raise not_found("sequence in this task named", action_id)


def _draft(core: Core, call: Call, read: sequence_plan.ReadStep | None) -> Draft:
    try:
        draft = sequence_plan.read_steps(core, sequence_tool.steps_in(call.args), read)
    except SignoffError as error:
        draft = replace(sequence_seal.whole([]), steps=[])
        draft.refuse(error.code, error.message, error._phrase)
    # The same words are the same call, even if the agent has other tools by now.
    draft.input_hash = read_call(core, sequence_tool.NAME, call.args).input_hash
    draft.args_hash = draft.args_hash or draft.input_hash
    return draft


def _with_hosted(core: Core, call: Call, given: StepTools) -> Draft:
    with core.db.read() as session:
        planned = session.all(q.HOSTED_PLANS, tenant=call.task.tenant, task_id=call.task.id)
        policy = core.policy(session)
    draft = _draft(core, call, partial(_read_step, core, policy, given))
    draft.skips_host_rules = given.skips_host_rules
    tools = {step.name: step.tool for step in draft.steps or () if step.tool and step.tool.spec.hosted}
    for name, tool in tools.items():
        hosted.void_outdated(core, call.task, tool, given.tools[name], planned)
    return draft


def _read_step(core: Core, policy: Policy, given: StepTools, number: int, name: str, args: RawArgs) -> Draft:
    """A tool that the host has not named is refused, even if the gate has it."""
    if name not in given.tools or name == sequence_tool.NAME:
        why = say("You were given no tool of this name.")
        if name in given.alone:
            why = say("It cannot be a step. Call it by itself.")
        return _refused(core, name, args, Blocked("unknown_tool", why))
    if core.tools.callable(name):
        return read_call(core, name, args)
    reading = given.readings[number - 1] if number <= len(given.readings) else None
    try:
        check_name(bounds.name(name, "tool's name"))
        return read_call(core, name, args, hosted_tool.under(policy, name, given.tools[name], reading))
    except SignoffError as error:
        return _refused(core, name, args, Blocked(error.code, error._phrase or say("{why}", why=error.message)))


def _refused(core: Core, name: str, args: RawArgs, why: Blocked) -> Draft:
    """Its arguments are not kept, since nothing says which of them are secret."""
    read = read_call(core, name, args)
    return Draft(read.name, input_hash=read.input_hash, args_hash=read.input_hash, refusal=why)
