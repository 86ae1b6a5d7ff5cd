"""The gate's side of a run: take each report, and say what comes next. An own tool is run here, by the same rules."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from signoff.audit import tokens
from signoff.engine.guards import pre_send_checks
from signoff.engine.outcomes import attempts, late_results
from signoff.engine.outcomes.attempts import Report, execution, start_attempt
from signoff.engine.planning import step_versions, value_origins
from signoff.engine.planning.draft import Draft, describe, targets_of
from signoff.engine.transaction import met_values
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.errors import SignoffError
from signoff.model.hosting import HostRun, Outcome
from signoff.model.outcomes import Execution
from signoff.model.records import ActionRow, ItemRow
from signoff.model.short_text import clip
from signoff.policy.verdict import Blocked
from signoff.runtime import tracing
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.tools import runner
from signoff.tools.tool import UNDO_SUFFIX

log = logging.getLogger("signoff")

#: The pauses before each further attempt after `NoEffect(retry=True)`.
RETRY_PAUSES = (0.1, 0.3, 0.9)


def briefing(core: Core, plan: Loaded, draft: Draft) -> Callable[..., Execution]:
    """Builds the `Execution` for the item in hand. The plan is read once, however many items it has."""
    targets, results = step_versions.expected(core, plan.row, targets_of(core, plan)), None
    undone = draft.tool and draft.tool.hooks.undoes
    if draft.name.endswith(UNDO_SUFFIX) and (undone.spec.batch if undone else plan.row.batch) == "items":
        by_name = {target.name: result for target, result in zip(draft.scope or (), draft.original, strict=False)}
        results = [by_name.get(target.name) for target in targets]

    def brief(loaded: Loaded, **more: Any) -> Execution:
        item = loaded.row.item
        if loaded.row.batch != "items":
            return execution(loaded, targets=targets, original=results or draft.original, **more)
        original = results[item] if results else draft.original
        return execution(loaded, targets=targets[item : item + 1], original=original, **more)

    return brief


async def send(core: Core, io: IO, loaded: Loaded, draft: Draft, *, for_caller: bool = False) -> Loaded:
    """`loaded` is `executing`, with an attempt that this process has just committed. A hosted tool runs in its host."""
    if loaded.row.hosted:
        return loaded
    with tracing.span("execute", loaded.row):
        job = OwnJob(core, loaded, draft, for_caller)
        ran = await runner.perform(io, job, loaded, core.heartbeat)
        tracing.note(job.loaded.row)
    is_value = ran.outcome.status == "applied" and loaded.row.batch != "items"
    job.loaded.returned = (ran.value,) if is_value else None
    return job.loaded


class OwnJob(runner.Job[Loaded]):
    """The host of an own tool is this process, so a report is one transaction."""

    def __init__(self, core: Core, loaded: Loaded, draft: Draft, for_caller: bool) -> None:
        assert draft.tool
        self.tool, self.no_effect, self.loaded = draft.tool, draft.tool.hooks.no_effect, loaded
        self._core, self._draft, self._for_caller = core, draft, for_caller
        self._brief = briefing(core, loaded, draft)
        self._signer = tokens.Signer(core.keys, draft.name, draft.given or {})
        # After a doubt, only the item in doubt is sent. The facts of the others are old by then.
        self._whole = loaded.row.attempt == 1

    async def invoke(self, io: IO, sent: Loaded) -> runner.Ran:
        """Only the tool itself gets a token, and only once its attempt is committed."""
        assert self.tool
        record = partial(_record_operation, self._core, sent, self._draft)
        run = self._brief(sent, _sign=partial(self._sign, sent), _record=record)
        bound = self._draft.bound(self.tool.hooks.handler, run)
        call = partial(runner.call, io, self.tool, bound, is_read=self._draft.is_read)
        return await runner.with_undo_copy(io, sent.row.id, self._draft.findings, call)

    def _sign(self, sent: Loaded) -> str:
        return self._signer.sign(self._brief(sent), self._core.db.now())

    async def report(self, io: IO, sent: Loaded, outcome: Outcome) -> Loaded | None:
        core, report, whole = self._core, weigh(self._draft, outcome), self._whole and not outcome.last
        hands_over = self._for_caller and io.hands_over
        loaded, then = await io.store(_record, core, sent, report, whole=whole, hands_over=hands_over)
        if outcome.last:
            return None
        if then == "retry":
            await core.pause(io, RETRY_PAUSES[sent.row.attempt - 1])
            loaded, then = await io.store(_retry, core, loaded, report, whole)
        if then != "send" and loaded.row.batch == "items":  # The items are read once, and not after each of them.
            loaded = await io.store(core.load, loaded.row.id)
        self.loaded = loaded
        return loaded if then == "send" else None

    def beat(self) -> None:
        self._core.extend(q.HEARTBEAT, action=self.loaded.row.id)

    async def pause(self, io: IO, seconds: float) -> None:
        await self._core.pause(io, seconds)

    def is_passing(self, error: Exception) -> bool:
        return isinstance(error, SignoffError) and error.code == "store_unavailable"

    def not_recorded(self, sent: Loaded, outcome: Outcome, error: Exception) -> NoReturn:
        row, draft, report = sent.row, self._draft, weigh(self._draft, outcome)
        if draft.is_read:
            raise error
        known = {"applied": "succeeded", "unknown": "may have taken effect"}.get(report.outcome, "reported no effect")
        item = f" for item {row.item + 1} of {row.targets}" if row.batch == "items" else ""
        said = {"Its answer": report.detail or report.result, "The provider's id": report.operation_id}
        parts = [
            f"{draft.name} ran{item} and {known}, but Signoff's database failed while that was being recorded.",
            "The items before it are recorded, and no later one was sent." if item else "",
            f"Do not repeat the call. Tell the user: {row.id} may have to be settled in the recovery queue.",
            *(f"{name}: {clip(text, 500)}." for name, text in said.items() if text),
        ]
        # The cause names the database, so it goes to the log and not to the caller.
        log.warning("%s ran%s and %s, but that was not recorded: %s", row.id, item, known, describe(draft, error))
        raise SignoffError("outcome_not_recorded", " ".join(filter(None, parts))) from error


async def call_tool(io: IO, draft: Draft, run: Execution) -> tuple[Report, tuple[object] | None]:
    """For a read that runs before it is recorded: the report, and the tool's own value if it succeeded."""
    assert draft.tool
    ran = await runner.call(io, draft.tool, draft.bound(draft.tool.hooks.handler, run), is_read=True)
    return weigh(draft, ran.outcome), (ran.value,) if ran.outcome.status == "applied" else None


def weigh(draft: Draft, outcome: Outcome) -> Report:
    """What a runner's report means, with the call's secrets taken out of it."""
    outcome = runner.with_storable_result(outcome)
    result = draft.scrub(outcome.result)
    report = _meaning(draft, outcome, json.dumps(result) if result is not None or outcome.status == "applied" else None)
    report.met = value_origins.brought(draft, outcome, result)
    return report


def _meaning(draft: Draft, outcome: Outcome, result: str | None) -> Report:
    status, detail = outcome.status, clip(draft.scrub(outcome.detail), 2000) if outcome.detail else None
    if status == "applied":
        operation = None if outcome.operation_id is None else clip(draft.scrub(outcome.operation_id), 256)
        versions = outcome.versions and json.loads(result_text(draft, outcome.versions))
        return Report(status, None, None, result, operation, versions if isinstance(versions, dict) else None)
    if status == "stale":
        return Report(status, "provider_stale", detail or "the provider refused the expected version", result)
    if status == "no_effect":
        return Report(status, "no_effect", detail, result, retry=outcome.retry and not outcome.last)
    # A read changes nothing, so it is never in doubt.
    return Report("no_effect" if draft.is_read else status, outcome.cause, detail, result)


def result_text(draft: Draft, value: Any) -> str:
    return json.dumps(draft.scrub(runner.storable(value)))


def _record(core: Core, sent: Loaded, report: Report, *, whole: bool, hands_over: bool) -> tuple[Loaded, str]:
    def ahead(session: Session) -> None:
        session.expect(q.ATTEMPTS_AT_ITEM, action_id=sent.row.id, item=sent.row.item)

    with core.changing(sent, ahead) as (change, loaded):
        then = settle(core, change, loaded, sent.row.item, sent.row.attempt, report, whole=whole)
        if hands_over:
            change.hand_over(loaded.row)
        return loaded, then


def settle(
    core: Core,
    change: Change,
    loaded: Loaded,
    item: int,
    number: int,
    report: Report,
    *,
    whole: bool,
    host: HostRun | None = None,
) -> str:
    """Record one attempt's end. Says what its runner does next: "send", "retry" or "stop"."""
    row = loaded.row
    tries = attempts.attempts_at(change, row, item)
    attempt = tries[number - 1]
    if attempt.outcome not in (None, "unknown") or attempt.outcome == report.outcome:
        return _as_recorded(row, item)
    change.session.update(attempt, outcome=report.outcome, detail=report.detail, ended_at=change.now)
    met_values.of_result(core, change, row, report.met)
    who = f"executor:{attempt.executor}"
    if (row.state, row.item, row.attempt) != ("executing", item, number):
        late_results.receive(change, loaded, item, who, report, tries)
    elif report.outcome not in ("applied", "error") and not attempts.none_could_land(tries):
        attempts.doubt(change, row, who, report)
    elif report.retry and number <= len(RETRY_PAUSES):
        change.event("attempt.no_effect", who, row, item=item, attempt=number, detail=report.detail)
        return "retry"
    else:
        return _next_item(
            core, change, loaded, who, report, whole, host and replace(host, within=attempt.report_within)
        )
    return "stop"


def _as_recorded(row: ActionRow, item: int) -> str:
    """The end is recorded already, by a commit whose answer was lost. Carry on as that commit said."""
    return "send" if (row.state, row.item, row.attempt) == ("executing", item + 1, 1) else "stop"


def _next_item(
    core: Core, change: Change, loaded: Loaded, who: str, report: Report, whole: bool, host: HostRun | None = None
) -> str:
    row = loaded.row
    attempts.note_item(change, row, row.item, who, report)
    if whole and row.batch == "items" and row.item + 1 < row.targets:
        try:
            pre_send_checks.may_write(
                change.session, change.task, row, Standing.of(change.session, row.tenant, row.actor)
            )
        except Blocked as blocked:
            report = replace(report, code=blocked.code, detail=str(blocked.why))
        else:
            start_attempt(core, change, row, item=row.item + 1, host=host)
            return "send"
    attempts.conclude(change, loaded, who, report)
    return "stop"


def _retry(core: Core, before: Loaded, report: Report, whole: bool) -> tuple[Loaded, str]:
    with core.changing(before) as (change, loaded):
        row = loaded.row
        if (row.state, row.item, row.attempt) != ("executing", before.row.item, before.row.attempt):
            return loaded, "stop"
        try:
            pre_send_checks.still_approved(core, change, loaded)
        except Blocked as blocked:
            report = replace(report, detail=f"{report.detail or ''} It was not tried again. {blocked.why}")
            return loaded, _next_item(core, change, loaded, f"executor:{core.executor}", report, whole)
        start_attempt(core, change, row, item=row.item)
        return loaded, "send"


def _record_operation(core: Core, sent: Loaded, draft: Draft, operation_id: str) -> None:
    operation_id = clip(draft.scrub(str(operation_id)), 256)
    with core.changing(sent) as (change, loaded):
        row, item = loaded.row, sent.row.item
        noted = change.session.get(ItemRow, row.id, item) if row.batch == "items" else None
        change.session.update(noted or row, operation_id=operation_id)
        change.event("operation", f"executor:{core.executor}", row, item=item, operation_id=operation_id)
