"""Agents: each works on one task, and repeats itself in every way that a model or a framework does."""

import itertools
from dataclasses import replace
from functools import partial

from signoff.engine.tasks import takeover
from signoff.model.calls import Call
from tests.simulator.provider import SEQUENCE, VAGUE, kind_of
from tests.simulator.scheduler import sleep

AMOUNTS = (20, 100, 500)
OUT_OF_ITS_HANDS = ("human_in_control", "task_paused", "task_closed", "task_cancelled")


def new_wish(world, *, valid=False):
    """A tool and its arguments. Often what another task has just asked for, so that there are twins."""
    random = world.random
    if world.wishes and random.random() < 0.25:
        tool, args = random.choice(world.wishes[-6:])
    else:
        tool = random.choice(world.menu)
        args = {"name": f"t{random.randrange(world.things)}", "amount": random.choice(AMOUNTS)}
        world.wishes.append((tool, args))
    flaw = random.choices(({}, {"amount": "plenty"}, {"name": VAGUE}), (0.92, 0.02, world.vague))[0]
    return tool, args if valid else args | flaw


def new_job(world):
    """The steps of a sequence. A step often works on the same thing as the one before it."""
    steps = []
    for _ in range(world.random.randint(2, 4)):
        tool, args = new_wish(world, valid=world.random.random() < 0.8)
        if steps and world.random.random() < 0.3:
            tool, args = world.random.choice((tool, steps[-1][0])), args | {"name": steps[-1][1]["name"]}
        if not kind_of(tool).hosted:
            steps.append((tool, args))
    return steps


class Agent:
    """Told that it no longer has the task, it often carries on all the same."""

    def __init__(self, world, task):
        self.world, self.random, self.task = world, world.random, task
        world.started(task)
        self._keys = (f"k{number}" for number in itertools.count(1))
        self._heard = []

    async def live(self):
        for number in range(self.random.randint(2, 8)):
            way = self.random.random()
            if way < 0.08:
                await self._question()
            elif way < 0.14 and not self.task.parent_id:
                await self._delegate(replace(self.task, id=f"{self.task.id}.{number}", parent_id=self.task.id))
            elif self.random.random() >= self.world.ordered:
                self.world.spawn(self.pursue(*new_wish(self.world)))
            elif self._heard and self.random.random() < 0.4:
                self.world.spawn(self.pursue(*new_wish(self.world), after=self.random.choice(self._heard[-2:])))
            else:
                self.world.spawn(self.pursue(SEQUENCE, new_job(self.world)))
            await sleep(self.random.expovariate(1 / 40))

    async def _question(self):
        kind, step, key = "clarification", "ask", next(self._keys)
        asking = {"text": "Which way?", "options": ["left", "right"]}
        if self.random.random() < 0.6:
            tool, args = new_wish(self.world, valid=True)
            self.world.oracle.asked(self.task.id, tool, args)
            kind, step = "escalation", "escalate"
            asking = {"reason": "authority", "candidates": [{"tool": tool, "args": args}]}
        await self._ask(
            f"puts a question ({kind})",
            "asks",
            lambda p: getattr(p.gate._backend, step)(p, self.task, key=key, **asking),
        )

    async def _delegate(self, child):
        def start(core):
            takeover.start_child(core, self.task, child)
            self.world.spawn(Agent(self.world, child).live())

        self.world.note(f"agent:{self.task.id}", f"starts {child.id}")
        await self.world.through(lambda p: p.store(start, p.core))

    async def pursue(self, tool, args, after=None):
        """For a sequence, `args` is its steps."""
        after = None if kind_of(tool).hosted else after  # Only `task.call` takes it.
        random, call = self.random, partial(self._call, tool, args, after)
        key = None if random.random() < 0.2 and not after else next(self._keys)
        action = await call(key, "first")
        self._heard += [action.id] if action else []
        heard = []
        for _ in range(random.randint(1, 6)):
            heard += [action.id] if action else []
            await sleep(random.expovariate(1 / random.choice((2, 30, 120))))
            if action and action.state == "succeeded" and random.random() < 0.7:
                break
            if action and action.code in OUT_OF_ITS_HANDS and random.random() < 0.6:
                break
            way = random.random()
            if action is None or way < 0.35:
                answer = await call(key, "same_key" if key else "no_key")
            elif way < (0.8 if action.state == "errored" else 0.45):
                key = next(self._keys)
                answer = await call(key, "new_key")
            elif way < 0.6 or (action.done and way < 0.9):
                answer = await self._retry(action.id if random.random() < 0.7 else random.choice(heard))
            else:
                answer = await self._wait(action.id)
            action = answer or action
        if key and random.random() < 0.3:
            await sleep(random.uniform(100, 600))
            await call(key, "late_replay")

    async def _ask(self, what, count, flow):
        self.world.note(f"agent:{self.task.id}", what, count=f"agent.{count}")
        action = await self.world.through(flow, tools=True)
        self.world.note(f"agent:{self.task.id}", f"hears: {action.id} is {action.state}" if action else "hears nothing")
        return action

    def _call(self, tool, args, after, key, how):
        oracle, task = self.world.oracle, self.task
        for step in args if tool == SEQUENCE else [(tool, args)]:
            oracle.asked(task.id, *step)
        if tool == SEQUENCE:
            oracle.ordering.listed(task.id, args)
        if after:
            oracle.ordering.after[task.id, key] = after

        def flow(process):
            if tool == SEQUENCE:
                return process.gate._backend.sequence(process, task, args, key=key)
            if kind_of(tool).hosted:
                return self.world.hosts.call(process, Call(task, tool, args, key))
            return process.gate._backend.call(process, task, tool, args, key=key, after=after)

        return self._ask(f"calls {tool} {args}, key {key}" + f", after {after}" * bool(after), how, flow)

    def _retry(self, action_id):
        return self._ask(f"retries {action_id}", "retry", lambda p: p.gate._backend.retry(p, self.task, action_id))

    def _wait(self, action_id):
        return self._ask(f"looks at {action_id}", "wait", lambda p: p.gate.action(action_id)._wait(p, 0))
