"""Temporal. A gated call is one activity, which Temporal retries under the same key until the action has ended.

Between tries the wait is a timer in Temporal's server: it holds no worker, and adds nothing to the history.
"""

# Annotations are not postponed here: Temporal's sandbox could not resolve them.
import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.converter import PayloadConverter
from temporalio.exceptions import ActivityError, ApplicationError, ApplicationErrorCategory, is_cancelled_exception

from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.model.short_text import clip
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task
from signoff.views.action import Action

__all__ = ["Outcome", "activities", "call"]

_CALL, _CANCEL, _WHOLE = "signoff.call", "signoff.cancel", "signoff.outcome"
_PASSING = ("store_unavailable", "server_unreachable", "rate_limited", "answer_lost", "outcome_not_recorded")
_MOST_PAUSE = 30
#: The most bytes in one payload, unless Temporal's server is set otherwise.
_PAYLOAD_LIMIT = 2 * 1024 * 1024
#: A larger outcome is fetched by an activity of its own, so that Temporal's refusal cannot hold up the call.
_SMALL = 128 * 1024
_LONGEST_TEXT = 8000


@dataclass(frozen=True)
class Outcome:
    """How the action ended. The members are those of `Action`."""

    id: str
    state: str
    code: str | None
    message: str
    result: Any
    #: Whether `result` is None because Temporal refused its size. `gate.action(id).result` has it.
    result_omitted: bool = False


def _size(converter: PayloadConverter, values: list[Any]) -> int:
    return converter.to_payloads_wrapper(values).ByteSize()


async def call(
    tool: str,
    args: Mapping[str, Any],
    *,
    key: str,
    actor: str,
    task_id: str | None = None,
    goal: str | None = None,
    heartbeat_timeout: timedelta = timedelta(seconds=30),
    payload_limit: int = _PAYLOAD_LIMIT,
) -> Outcome:
    """In a workflow: make a gated call, and sleep until it has ended. An unknown outcome has not.

    The task is named after the workflow, so its retries and resets find the same call under `key`.
    """
    task = {"id": task_id or workflow.info().workflow_id, "actor": actor, "goal": goal}
    given = [task, tool, dict(args), key]
    # Temporal would fail the workflow's task, and try it again without end.
    if (size := _size(workflow.payload_converter(), given)) > payload_limit:
        why = f"The call of {clip(str(tool))} has {size:,} bytes, and Temporal carries {payload_limit:,}. Nothing ran."
        raise ApplicationError(f"{why} Pass a reference to the data.", type="too_large", non_retryable=True)
    options: dict[str, Any] = {
        "start_to_close_timeout": timedelta(days=1),
        "heartbeat_timeout": heartbeat_timeout,
        "retry_policy": RetryPolicy(maximum_interval=timedelta(seconds=_MOST_PAUSE)),
    }
    try:
        ended: Outcome = await workflow.execute_activity(
            _CALL, args=given, result_type=Outcome, summary=tool, **options
        )
    except BaseException as error:
        if is_cancelled_exception(error):
            await workflow.execute_activity(_CANCEL, task, **options)
        raise
    return await _with_result(ended, payload_limit) if ended.result_omitted else ended


async def _with_result(ended: Outcome, limit: int) -> Outcome:
    """A codec or the server may refuse less than `limit`. That fails a try like any error, so the tries are few."""
    options: dict[str, Any] = {
        "start_to_close_timeout": timedelta(minutes=1),
        "retry_policy": RetryPolicy(maximum_attempts=3),
    }
    while True:
        try:
            whole: Outcome = await workflow.execute_activity(
                _WHOLE, args=[ended.id, limit], result_type=Outcome, **options
            )
        except ActivityError as error:
            if is_cancelled_exception(error):
                raise
            if not (isinstance(error.cause, ApplicationError) and error.cause.type in _PASSING):
                return ended
            await workflow.sleep(_MOST_PAUSE)
        else:
            return whole


def activities(gate: Gate | Client, *, tenant: str | None = None) -> list[Callable[..., Any]]:
    """What a Temporal worker needs among its `activities`."""

    def open_task(named: dict[str, Any]) -> Task:
        if isinstance(gate, Client):
            return gate.task(**named, tenant=tenant)
        return gate.task(**named, tenant=tenant or DEFAULT_TENANT)

    async def attempt(task: dict[str, Any], tool: str, args: dict[str, Any], key: str) -> Action:
        return await (await asyncio.to_thread(open_task, task)).call_async(tool, args, key=key)

    @activity.defn(name=_CALL)
    async def call_activity(task: dict[str, Any], tool: str, args: dict[str, Any], key: str) -> Outcome:
        info, running = activity.info(), asyncio.ensure_future(attempt(task, tool, args, key))
        # Cancelling this wait leaves the call running: to cut it off would put its outcome in doubt.
        while not running.done():
            activity.heartbeat()
            await asyncio.wait([running], timeout=(info.heartbeat_timeout or timedelta(minutes=1)).total_seconds() / 3)
        with _refusals():
            action = running.result()
        if not action.done:
            raise ApplicationError(
                f"{action.id} is {action.state}. {action.url or ''}".strip(),
                type="Waiting",
                next_retry_delay=timedelta(seconds=min(info.attempt, _MOST_PAUSE)),
                category=ApplicationErrorCategory.BENIGN,
            )
        return _outcome(action, _SMALL)

    @activity.defn(name=_WHOLE)
    async def outcome_activity(id: str, limit: int) -> Outcome:
        with _refusals():
            return _outcome(await asyncio.to_thread(gate.action, id), limit)

    @activity.defn(name=_CANCEL)
    async def cancel_activity(task: dict[str, Any]) -> None:
        with _refusals():
            await asyncio.to_thread(lambda: open_task(task).cancel("Its workflow was cancelled."))

    return [call_activity, outcome_activity, cancel_activity]


def _outcome(action: Action, limit: int) -> Outcome:
    outcome = Outcome(action.id, action.state, action.code, action.message, action.result)
    if (size := _size(activity.payload_converter(), [outcome])) <= limit:
        return outcome
    note = f"The result has {size:,} bytes, too many for Temporal. Signoff keeps it with {action.id}."
    return replace(outcome, message=f"{clip(action.message, _LONGEST_TEXT)} {note}", result=None, result_omitted=True)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except SignoffError as error:
        said = clip(str(error), _LONGEST_TEXT)
        raise ApplicationError(said, type=error.code, non_retryable=error.code not in _PASSING) from None
