"""Hosts: an agent's process that has a tool of its own. It sends no heartbeats, so a slow run reports late."""

import itertools
from dataclasses import replace
from functools import partial

from signoff import Ambiguous, NoEffect
from signoff.model.facts import facts_of
from signoff.model.hosting import Declaration, Hosting, Outcome
from signoff.tools import runner
from tests.simulator.oracle import shown
from tests.simulator.provider import KINDS, SCHEMA, Request, ToolError
from tests.simulator.scheduler import sleep


class Hosts:
    def __init__(self, world):
        self.world = world
        self._runs = (f"run{number}" for number in itertools.count(1))
        self._requests = {}

    def consumed(self, card):
        """A hosted call counts as sent from the commit that hands it to its host."""
        _, args, targets = shown(card)
        request = Request(card.tool, args, card.id, card.idempotency_key, 1, targets, self.world.now)
        self._requests[card.id] = request
        self.world.oracle.sent(request)

    async def call(self, process, call):
        backend, kind, run = process.gate._backend, KINDS[call.tool], next(self._runs)
        tool = Declaration(SCHEMA, effects=[kind.effects], previews=True, reconciles=[call.tool] * kind.reconciles)
        turn = await self._turn(process, call, Hosting(tool, run, "nonce"))
        action = turn.action
        if turn.run is not None:
            action = await backend.report(process, call.task, run, await self._run(turn))
        for _ in range(4 * kind.reconciles):
            if action.state == "outcome_unknown":
                await sleep(self.world.random.uniform(0, 10))
                action = (await self._turn(process, call, Hosting(tool, action_id=action.id))).action
        return action

    async def _turn(self, process, call, hosting):
        while asked := (turn := await process.gate._backend.hosted_call(process, call, hosting)).read:
            if asked.about:
                execution = asked.about.execution
                look_up = partial(self.world.provider.reconcile, asked.args, execution)
                found = await runner.check(process, call.tool, look_up, is_async=True, timeout=60)
                self.world.count[f"host.finds:{found.status}"] += 1
                hosting = replace(hosting, action_id=execution.action_id, reading=replace(asked, found=found))
            else:
                hosting = replace(hosting, reading=await self._read(call.tool, asked))
        return turn

    async def _read(self, tool, asked):
        try:
            return replace(asked, value=facts_of(await self.world.provider.previewer(tool, KINDS[tool])(asked.args)))
        except (Ambiguous, ConnectionError) as error:
            return replace(asked, value=str(error), status="failed")

    async def _run(self, turn):
        world, request = self.world, self._requests[turn.action.id]
        if request.left or turn.run != request.args:
            world.violate("approval", f"the host of {request.key} was told to run it again, or with {turn.run}")
        world.note("host", f"runs {request.tool} {request.args} as {request.key}")
        try:
            await world.provider.transmit(request)
        except (ToolError, NoEffect, ConnectionError) as error:
            status = {ToolError: "error", NoEffect: "no_effect", ConnectionError: "unknown"}[type(error)]
            return Outcome(status, detail=str(error))
        return Outcome("applied", "done")
