"""People answer questions, take tasks over, give them back, let leases lapse, and cancel."""

import itertools

from signoff.engine.decisions import answers, hand_back
from signoff.engine.tasks import takeover
from signoff.model.calls import Call, Hold
from tests.simulator import rules
from tests.simulator.agents import new_wish
from tests.simulator.oracle import BY_HAND
from tests.simulator.people import EVERYONE, person
from tests.simulator.scheduler import sleep


class SteppingIn:
    def __init__(self, world):
        self.world, self.random, self.people = world, world.random, world.people
        self.control = world.oracle.control
        self._keys = (f"{BY_HAND}{number}" for number in itertools.count(1))

    def notice(self, task_id, kind, payload):
        task, chance = self.world.tasks[task_id], self.random.random()
        if kind == "question.asked" and chance < 0.8:
            self.world.spawn(self._answer(task, self.world.observer.question(payload["question"]), payload))
        elif kind == "control.paused" and chance < 0.9:
            self.world.spawn(self._after_a_pause(task))
        elif kind in ("action.awaiting_approval", "action.approved", "action.executing", "action.outcome_unknown"):
            # At these moments a takeover or a cancellation races a consumption or a resend.
            if self.world.fault("person.takes_over"):
                self.world.spawn(self._take_over(task))
            elif self.world.fault("person.cancels"):
                self.world.spawn(self._cancel(task))

    def _someone(self, task):
        return self.random.choice((task.actor, *rules.OPERATORS) if self.random.random() < 0.9 else EVERYONE)

    async def _answer(self, task, question, asked):
        world, random = self.world, self.random
        for _ in range(random.randint(1, 2)):
            await self.people.think()
            whom = "sue" if asked.get("to") else task.actor
            card = question.action_id and world.oracle.records[question.action_id].card
            by = random.choice(EVERYONE) if random.random() < 0.2 else card.actor if card else whom
            answer = random.choice([*asked["options"] * 4, "something else"])
            # Only the actor's choice among the options is something that anyone asked for.
            if card and by == card.actor and answer in asked["options"]:
                world.oracle.asked(task.id, card.tool, card.args | {"name": answer})
            if asked["candidates"] and random.random() < 0.5:
                world.note(by, f"adopts the candidate of {question.id}")
                await world.through(lambda p, by=by: answers.adopt(p.core, p, person(by), question.id, 0))
            elif asked["candidates"] and random.random() < 0.4:
                await self._take_over(task, by)
            else:
                world.note(by, f"answers {question.id}: {answer}")
                await world.through(lambda p, by=by, a=answer: answers.answer(p.core, p, person(by), question.id, a))

    async def _take_over(self, task, by=None):
        world, random = self.world, self.random
        by, ttl = by or self._someone(task), random.choice((20, 120))
        if task.parent_id and random.random() < 0.5:
            task = world.tasks[task.parent_id]

        def take(gate):
            row = takeover.take_over(gate._core, person(by), task, ttl)
            self.control.took_over(gate.task(task.id).state(), by, ttl)
            return Hold(by, row.lease_id)

        def renew(gate):
            takeover.renew(gate._core, person(by), task, hold.lease_id, ttl)
            self.control.renewed(task.id, by, ttl)

        await sleep(random.uniform(0, 1))
        if (hold := await self.people.do(by, f"takes over {task.id} for {ttl} s", take)) is None:
            return
        for _ in range(random.randint(0, 3)):
            await self.people.think(8)
            if random.random() < 0.3:
                await self.people.do(by, f"renews the lease on {task.id}", renew)
            else:
                await self._call(task, hold)
        for _ in range(random.choice((0, 2, 2, 2))):
            await self.people.think(8)
            if await self.give_back(task, hold):
                return

    def _call(self, task, hold):
        tool, args = new_wish(self.world)
        self.world.oracle.asked(task.id, tool, args)
        call = Call(task, tool, args, next(self._keys), hold=hold)
        self.world.note(hold.by, f"calls {tool} {args} in {task.id}, key {call.key}")
        return self.world.through(
            lambda p: p.gate._backend.call(p, task, tool, args, key=call.key, by=hold.by, lease_id=hold.lease_id),
            tools=True,
        )

    def give_back(self, task, by):
        async def flow(process):
            self.control.giving_back(task.id, +1)
            try:
                name, lease = (by.by, by.lease_id) if isinstance(by, Hold) else (by, None)
                return await hand_back.hand_back(process.core, process, person(name), task, lease, "Carry on.")
            finally:
                self.control.giving_back(task.id, -1)

        self.world.note(getattr(by, "by", by), f"gives {task.id} back")
        return self.world.through(flow)

    async def _after_a_pause(self, task):
        for _ in range(2):
            await self.people.think()
            if self.random.random() < 0.15:
                await self._take_over(task)
            elif await self.give_back(task, self._someone(task)):
                return

    async def _cancel(self, task):
        by = self._someone(task)
        if task.parent_id and self.random.random() < 0.5:
            task = self.world.tasks[task.parent_id]

        def cancel(gate):
            gate.task(task.id).cancel("No longer needed.", by=by)
            self.control.ended(task.id)

        await sleep(self.random.uniform(0, 1))
        await self.people.do(by, f"cancels {task.id}", cancel)
