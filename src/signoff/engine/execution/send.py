"""Call the tool for an approval that has been consumed, and record what came back."""

from __future__ import annotations

import inspect
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from signoff.audit import tokens
from signoff.engine.guards import pre_send_checks
from signoff.engine.outcomes import attempts, late_results
from signoff.engine.outcomes.attempts import Report, execution, start_attempt
from signoff.engine.planning.draft import Draft, describe, targets_of
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, canonical, states
from signoff.model.errors import SignoffError
from signoff.model.outcomes import Applied, Execution, NoEffect, Stale
from signoff.model.records import ActionRow, ItemRow
from signoff.model.short_text import clip, compact
from signoff.policy.verdict import Blocked
from signoff.runtime import lazy_values, tracing
from signoff.runtime.io import BLOCKING, IO, Future, Overdue
from signoff.runtime.io import run as run_blocking
from signoff.runtime.tracebacks import log_where
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.tools.tool import UNDO_SUFFIX

log = logging.getLogger("signoff")

#: The pauses before each further attempt after `NoEffect(retry=True)`.
RETRY_PAUSES = (0.1, 0.3, 0.9)
#: The pauses between tries to record an outcome while the database is away.
RECORD_PAUSES = (0.1, 0.5, 1, 2, 5, 10, 10)


def briefing(core: Core, plan: Loaded, draft: Draft) -> Callable[[Loaded], Execution]:
    """Tells a tool or a reconciler its targets too. The plan is read once, however many items it has."""
    targets = targets_of(core, plan)
    undone = core.tools.callable(draft.name.removesuffix(UNDO_SUFFIX))
    results = None
    if draft.name.endswith(UNDO_SUFFIX) and undone and undone.spec.batch == "items":
        by_name = {target.name: result for target, result in zip(draft.scope or (), draft.original, strict=False)}
        results = [by_name.get(target.name) for target in targets]

    def brief(loaded: Loaded) -> Execution:
        item = loaded.row.item
        if loaded.row.batch != "items":
            return replace(execution(loaded), targets=targets, original=results or draft.original)
        original = results[item] if results else draft.original
        return replace(execution(loaded), targets=targets[item : item + 1], original=original)

    return brief


async def send(core: Core, io: IO, loaded: Loaded, draft: Draft, *, for_caller: bool = False) -> Loaded:
    """`loaded` is `executing`, with an attempt that this process has just committed."""
    if loaded.row.hosted:
        return loaded
    with tracing.span("execute", loaded.row):
        loaded = await _send(core, io, loaded, draft, for_caller)
        tracing.note(loaded.row)
        return loaded


async def _send(core: Core, io: IO, loaded: Loaded, draft: Draft, for_caller: bool) -> Loaded:
    action_id, brief = loaded.row.id, briefing(core, loaded, draft)
    signer = tokens.Signer(core.keys, draft.name, draft.given or {})
    # After a doubt, only the item in doubt is sent. The facts of the others are old by then.
    whole = loaded.row.attempt == 1

    def beat(session: Session, until: float) -> None:
        session.run(q.HEARTBEAT, action=action_id, until=until)

    with core.heartbeat.beating(beat):
        while True:
            sent = loaded
            run = _empower(core, sent, draft, signer, brief(sent))
            record = partial(_record, core, sent, whole=whole, for_caller=for_caller)
            try:
                report, returned, running = await call_tool(io, draft, run)
            except BaseException as error:  # Cancelled or interrupted, perhaps in mid-request.
                report = judge_error(draft, error, "interrupted")
                with suppress(SignoffError), _having_run(sent, draft, report):
                    await io.store(record, report, whole=False)
                if running := getattr(error, "future", None):  # A tool in a thread cannot be cancelled.
                    running.add_done_callback(partial(_record_late, core, sent, draft))
                raise
            record = partial(record, for_caller=for_caller and io.hands_over)
            with _having_run(sent, draft, report):
                try:
                    loaded, then = await _insist(core, io, record, report)
                finally:
                    if running:
                        running.add_done_callback(partial(_record_late, core, sent, draft))
                if then == "retry":
                    await core.pause(io, RETRY_PAUSES[sent.row.attempt - 1])
                    loaded, then = await io.store(_retry, core, loaded, report, whole)
            if then != "send":
                break
    if loaded.row.batch != "items":
        return replace(loaded, returned=returned)
    with _having_run(sent, draft, report):  # The items are read once, here, and not after each of them.
        return await io.store(core.load, action_id)


@contextmanager
def _having_run(sent: Loaded, draft: Draft, report: Report) -> Iterator[None]:
    """An error of the store must not read like one from before the sending, after which trying again is right."""
    try:
        yield
    except Exception as error:
        if draft.is_read:
            raise
        row = sent.row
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


def _empower(core: Core, sent: Loaded, draft: Draft, signer: tokens.Signer, run: Execution) -> Execution:
    """Only the tool itself gets a token, and only once its attempt is committed."""
    return replace(
        run,
        _sign=lambda: signer.sign(run, core.db.now()),
        _record=partial(_record_operation, core, sent, draft),
    )


async def call_tool(io: IO, draft: Draft, run: Execution) -> tuple[Report, tuple[object] | None, Future | None]:
    """The report, the tool's own value if it succeeded, and its future if it is still running."""
    tool = draft.tool
    assert tool
    call = partial(lazy_values.finish, draft.bound(tool.hooks.handler, run), is_read=tool.spec.is_read)
    try:
        done: lazy_values.Finished = await io.call(
            call, is_async=tool.hooks.handler.is_async, timeout=tool.spec.timeout
        )
    except Overdue as overdue:
        silence = TimeoutError(f"no answer within {compact(tool.spec.timeout or 0)}")
        return _in_doubt(draft, silence, "timeout"), None, overdue.future
    except Exception as error:
        if (report := judge_error(draft, error)).code == "tool_error":
            log_where("call", draft.name, error)
        return report, None, None
    report, own = await judge_value(io, draft, done.stored), done.own
    own = own.result if isinstance(own, Applied) else own
    return report, (own,) if report.outcome == "applied" else None, None


def judge_error(draft: Draft, error: BaseException, code: str = "tool_error") -> Report:
    assert draft.tool
    if isinstance(error, Stale):
        return Report("stale", "provider_stale", describe(draft, error) or "the provider refused the expected version")
    if isinstance(error, NoEffect):
        return Report("no_effect", "no_effect", describe(draft, error), retry=error.retry)
    if isinstance(error, draft.tool.hooks.no_effect) and not isinstance(error, lazy_values.Unfinished):
        return Report("no_effect", "no_effect", describe(draft, error))
    return _in_doubt(draft, error, code)


def _in_doubt(draft: Draft, error: BaseException, code: str) -> Report:
    """A read changes nothing, so it is never in doubt."""
    return Report("no_effect" if draft.is_read else "unknown", code, describe(draft, error))


async def judge_value(io: IO, draft: Draft, value: Any) -> Report:
    assert draft.tool
    if isinstance(value, NoEffect | Stale):  # Returned where it was meant to be raised.
        return judge_error(draft, value)
    if not isinstance(value, Applied) and draft.tool.hooks.classifier:
        try:
            verdict = draft.tool.hooks.classifier(value)
            if inspect.isawaitable(verdict):
                verdict = await io.call(lambda: verdict, is_async=True, timeout=draft.tool.spec.timeout)
            if isinstance(verdict, Exception):
                raise verdict
        except Exception as error:
            return replace(judge_error(draft, error), result=result_text(draft, value))
        value = verdict if isinstance(verdict, Applied) else value
    return applied(draft, value if isinstance(value, Applied) else Applied(value))


def applied(draft: Draft, answer: Applied) -> Report:
    operation = None if answer.operation_id is None else clip(draft.scrub(str(answer.operation_id)), 256)
    named = {str(id): v for id, v in answer.versions.items()} if isinstance(answer.versions, Mapping) else None
    versions = json.loads(result_text(draft, named))
    versions = versions if isinstance(versions, dict) else None
    return Report("applied", result=result_text(draft, answer.result), operation_id=operation, versions=versions)


def result_text(draft: Draft, value: Any) -> str:
    """A tool that returned has succeeded, even if what it returned cannot be stored."""
    try:
        return json.dumps(draft.scrub(canonical.plain(value, bounds.RESULT_BYTES)))
    except Exception as error:
        return json.dumps(f"[A {type(value).__name__} that could not be stored. {describe(draft, error)}]")


async def _insist(core: Core, io: IO, record: partial[tuple[Loaded, str]], report: Report) -> tuple[Loaded, str]:
    """The answer is known only here, so it is worth waiting for a database that is away."""
    for pause in RECORD_PAUSES:
        try:
            return await io.store(record, report)
        except SignoffError as error:
            if error.code != "store_unavailable":
                raise
            await core.pause(io, pause)
    return await io.store(record, report)


def _record(core: Core, sent: Loaded, report: Report, *, whole: bool, for_caller: bool) -> tuple[Loaded, str]:
    def ahead(session: Session) -> None:
        session.expect(q.ATTEMPTS_AT_ITEM, action_id=sent.row.id, item=sent.row.item)

    with core.changing(sent, ahead) as (change, loaded):
        then = settle(core, change, loaded, sent.row.item, sent.row.attempt, report, whole=whole)
        row = loaded.row
        if for_caller and row.call_key is None and row.state not in states.OPEN:
            change.session.update(row, live_key=None)
        return loaded, then


def settle(core: Core, change: Change, loaded: Loaded, item: int, number: int, report: Report, *, whole: bool) -> str:
    """Record one attempt's end. Says what the executor does next: "send", "retry" or "stop"."""
    row = loaded.row
    tries = attempts.attempts_at(change, row, item)
    attempt = tries[number - 1]
    if attempt.outcome not in (None, "unknown") or attempt.outcome == report.outcome:
        return _as_recorded(row, item)
    change.session.update(attempt, outcome=report.outcome, detail=report.detail, ended_at=change.now)
    who = f"executor:{attempt.executor}"
    if (row.state, row.item, row.attempt) != ("executing", item, number):
        late_results.receive(change, loaded, item, who, report, tries)
    elif report.outcome not in ("applied", "error") and not attempts.none_could_land(tries):
        attempts.doubt(change, row, who, report)
    elif report.retry and number <= len(RETRY_PAUSES):
        change.event("attempt.no_effect", who, row, item=item, attempt=number, detail=report.detail)
        return "retry"
    else:
        return _next_item(core, change, loaded, who, report, whole)
    return "stop"


def _as_recorded(row: ActionRow, item: int) -> str:
    """The end is recorded already, by a commit whose answer was lost. Carry on as that commit said."""
    return "send" if (row.state, row.item, row.attempt) == ("executing", item + 1, 1) else "stop"


def _next_item(core: Core, change: Change, loaded: Loaded, who: str, report: Report, whole: bool) -> str:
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
            start_attempt(core, change, row, item=row.item + 1)
            return "send"
    attempts.conclude(change, loaded, who, report)
    return "stop"


def _retry(core: Core, seen: Loaded, report: Report, whole: bool) -> tuple[Loaded, str]:
    with core.changing(seen) as (change, loaded):
        row = loaded.row
        if (row.state, row.item, row.attempt) != ("executing", seen.row.item, seen.row.attempt):
            return loaded, "stop"
        try:
            pre_send_checks.still_approved(core, change, loaded)
        except Blocked as blocked:
            report = replace(report, detail=f"{report.detail} It was not tried again. {blocked.why}")
            return loaded, _next_item(core, change, loaded, f"executor:{core.executor}", report, whole)
        start_attempt(core, change, row, item=row.item)
        return loaded, "send"


def _record_late(core: Core, sent: Loaded, draft: Draft, future: Future) -> None:
    if error := future.exception():
        report = judge_error(draft, error)
    elif isinstance(done := future.result(), lazy_values.Finished):
        report = run_blocking(judge_value(BLOCKING, draft, done.stored))
    else:  # The rest of its work needed the loop of a caller who has gone.
        return
    try:
        run_blocking(_insist(core, BLOCKING, partial(_record, core, sent, whole=False, for_caller=False), report))
    except SignoffError as problem:
        log.error("The late answer to %s (%s) could not be recorded: %s", sent.row.id, report.outcome, problem)


def _record_operation(core: Core, sent: Loaded, draft: Draft, operation_id: str) -> None:
    operation_id = clip(draft.scrub(str(operation_id)), 256)
    with core.changing(sent) as (change, loaded):
        row, item = loaded.row, sent.row.item
        noted = change.session.get(ItemRow, row.id, item) if row.batch == "items" else None
        change.session.update(noted or row, operation_id=operation_id)
        change.event("operation", f"executor:{core.executor}", row, item=item, operation_id=operation_id)
