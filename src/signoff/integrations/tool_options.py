"""An adapter's options, and the work of the functions that they give for its tools."""

import inspect
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

from signoff.integrations import host
from signoff.integrations.host import Step
from signoff.integrations.plain_tools import check_names
from signoff.integrations.running import with_execution
from signoff.model import canonical, times
from signoff.model import effects as labels
from signoff.model.errors import SignoffError, invalid_tool
from signoff.model.facts import facts_of
from signoff.model.findings import Reader, check_reader
from signoff.model.hosting import Declaration, Order, Reading
from signoff.model.outcomes import NoEffect
from signoff.model.preview import Preview
from signoff.runtime import lazy_values
from signoff.runtime.io import IO
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task
from signoff.tools import runner
from signoff.tools.function import keyword_hook
from signoff.tools.runner import Ran
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.action import Action

log = logging.getLogger("signoff")


class Options(TypedDict, total=False):
    """docs/reference/hosted-tools.md describes each."""

    actor: str | Callable[[Any], str] | None
    task: str | Callable[[Any], str] | None
    tenant: str | None
    agent: str | None
    effects: Mapping[str, Iterable[str] | str]
    previews: Mapping[str, Callable[..., Any]]
    readers: Mapping[str, Reader]
    reconcilers: Mapping[str, Callable[..., Any]]
    undo: Mapping[str, Callable[..., Any]]
    batches: Mapping[str, str]
    no_effect: Iterable[type[Exception]]
    exempt: Iterable[str]
    wait: times.Duration


class ToolOptions:
    def __init__(self, options: Options) -> None:
        check_names(options, Options)
        self._effects = {name: sorted(labels.check(each)) for name, each in options.get("effects", {}).items()}
        self._previews, self._readers = dict(options.get("previews", {})), dict(options.get("readers", {}))
        for name, reader in self._readers.items():
            check_reader(reader, name, {})
            if name in self._previews:
                raise invalid_tool(f"{name} has a reader, which gives its preview. Remove one of the two.")
        self._reconcilers, self._batches = dict(options.get("reconcilers", {})), dict(options.get("batches", {}))
        self._undo = {name + UNDO_SUFFIX: each for name, each in options.get("undo", {}).items()}
        self.no_effect = tuple(options.get("no_effect", ()))

    def only_reads(self, name: str) -> bool:
        return self._effects.get(name) == ["read"] and name not in self._readers

    def step(self, io: IO, task: Task, name: str, tool: Declaration) -> Step:
        """A call of this tool, with what the options say of it."""
        tool = replace(
            tool,
            effects=self._effects.get(name, []),
            previews=name in self._previews,
            batch=self._batches.get(name, ""),
            undoes=name + UNDO_SUFFIX in self._undo,
            reconciles=[each for each in (name, name + UNDO_SUFFIX) if each in self._reconcilers],
        )
        if (reader := self._readers.get(name)) is not None:
            check_reader(reader, name, tool.schema)
        return Step(task, name, {}, tool, read=partial(self._read, io, name), reader=reader)

    async def tick(
        self, io: IO, gate: Gate | Client, tenant: str | None, tools: Mapping[str, Callable[..., Any]]
    ) -> list[Action]:
        functions, moved = {**tools, **self._undo}, []

        async def invoke(args: dict[str, Any], order: Order) -> Ran:
            try:
                bound, is_async = _bound(functions[order.tool], args, order)
            except SignoffError as error:
                raise NoEffect(error.message) from None
            done = await io.call(partial(lazy_values.finish, bound), is_async=is_async)
            return Ran(None, runner.returned(done.stored))

        for action in await io.store(lambda: list(host.unattended(gate, tenant))):
            if action.tool in (functions if host.is_waiting(action) else self._reconcilers):
                try:
                    task = await io.store(partial(gate.task, action.task_id, tenant=action.tenant))
                    read = partial(self._read, io, action.tool)
                    step = Step(task, action.tool, {}, Declaration(), read=read, action_id=action.id, as_stored=True)
                    step = replace(step, reader=self._readers.get(action.tool.removesuffix(UNDO_SUFFIX)))
                    now, _ = await host.perform(io, step, with_execution(invoke), self.no_effect)
                    moved += [now] * (now.state != action.state)
                except SignoffError as error:
                    log.warning("%s is put off: %s", action.id, error)
        return moved

    async def _read(self, io: IO, name: str, asked: Reading) -> Reading:
        if asked.about:
            bound, is_async = _bound(self._reconcilers[name], asked.args, asked.about)
            outcome = await runner.check(io, name, bound, is_async=is_async, timeout=runner.CHECK_TIMEOUT)
            return replace(asked, found=runner.as_json(outcome))
        preview = self._previews[name.removesuffix(UNDO_SUFFIX)]
        call = partial(preview, **asked.defaults | asked.args)
        found = await io.call(call, is_async=inspect.iscoroutinefunction(preview))
        if not isinstance(found, Preview):
            raise TypeError(f"The preview must return a Preview, not {type(found).__name__}.")
        return replace(asked, value=facts_of(found) | {"evidence": canonical.plain(found.evidence)})


def _bound(fn: Callable[..., Any], args: dict[str, Any], order: Order) -> tuple[Callable[[], Any], bool]:
    args = order.defaults | args
    hook = keyword_hook(fn, order.tool, args)
    return partial(hook.bind, args, order.execution), hook.is_async
