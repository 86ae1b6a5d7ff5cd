"""Agents: each works on one task, and repeats itself in every way that a model or a framework does."""

import itertools

from signoff.engine.core import TaskRef
from signoff.engine.propose import Call
from tests.simulator import rules
from tests.simulator.scheduler import sleep

AMOUNTS = (20, 100, 500)


class Agent:
    def __init__(self, world, task_id):
        self.world, self.random = world, world.random
        self.task = TaskRef("default", task_id, self.random.choice(rules.ACTORS))
        world.oracle.actor_of[task_id] = self.task.actor
        self._keys = (f"k{number}" for number in itertools.count(1))

    async def live(self):
        for _ in range(self.random.randint(2, 8)):
            self.world.spawn(self._pursue(*self.wish()))
            await sleep(self.random.expovariate(1 / 40))

    def wish(self):
        """Often what another task has just asked for, so that there are twins."""
        world, random = self.world, self.random
        if world.wishes and random.random() < 0.25:
            return random.choice(world.wishes[-6:])
        args = {"name": f"t{random.randrange(world.things)}", "amount": random.choice(AMOUNTS)}
        if random.random() < 0.02:
            args["amount"] = "plenty"
        world.wishes.append((random.choice(world.menu), args))
        return world.wishes[-1]

    async def _pursue(self, tool, args):
        random = self.random
        key = None if random.random() < 0.2 else next(self._keys)
        action = await self._call(tool, args, key, "first")
        heard = []
        for _ in range(random.randint(1, 6)):
            heard += [action.id] if action else []
            await sleep(random.expovariate(1 / random.choice((2, 30, 120))))
            if action and action.state == "succeeded" and random.random() < 0.7:
                break
            way = random.random()
            if action is None or way < 0.35:
                answer = await self._call(tool, args, key, "same_key" if key else "no_key")
            elif way < 0.45:
                key = next(self._keys)
                answer = await self._call(tool, args, key, "new_key")
            elif way < 0.6 or (action.done and way < 0.9):
                answer = await self._retry(action.id if random.random() < 0.7 else random.choice(heard))
            else:
                answer = await self._wait(action.id)
            action = answer or action
        if key and random.random() < 0.3:
            await sleep(random.uniform(100, 600))
            await self._call(tool, args, key, "late_replay")

    async def _ask(self, what, count, flow):
        self.world.note(f"agent:{self.task.id}", what, count=f"agent.{count}")
        action = await self.world.through(flow, tools=True)
        self.world.note(f"agent:{self.task.id}", f"hears: {action.id} is {action.state}" if action else "hears nothing")
        return action

    def _call(self, tool, args, key, how):
        self.world.oracle.asked(self.task.id, tool, args)
        call = Call(self.task, tool, args, key)
        return self._ask(f"calls {tool} {args}, key {key}", how, lambda p: p.gate._backend.call(p, call))

    def _retry(self, action_id):
        return self._ask(f"retries {action_id}", "retry", lambda p: p.gate._backend.retry(p, self.task, action_id))

    def _wait(self, action_id):
        return self._ask(f"looks at {action_id}", "wait", lambda p: p.gate.action(action_id)._wait(p, 0))
