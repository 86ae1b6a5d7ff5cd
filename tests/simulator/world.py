"""One world: a database, a few processes, a provider, agents and people, all driven by one seed."""

import itertools
import json
import logging
import re
import traceback
from collections import Counter
from random import Random

from signoff import Gate
from signoff.model import states
from signoff.model.calls import TaskRef
from tests.simulator import ending, rules
from tests.simulator.agents import Agent
from tests.simulator.hosts import Hosts
from tests.simulator.oracle import Oracle
from tests.simulator.people import EVERYONE, FREEZER, IN_DOUBT, People
from tests.simulator.process import Process
from tests.simulator.provider import KINDS, SEQUENCE, WINDOW, Provider, kind_of
from tests.simulator.scheduler import START, Scheduler, join, sleep
from tests.simulator.stepping_in import SteppingIn

#: The storm ends when the gate has stored this many actions.
ACTIONS = 200
#: The chance of each fault at each place where it can strike.
FAULTS = {
    "process.dies": 0.004,
    "thread.stalls": 0.01,
    "caller.cancels": 0.01,
    "store.is_away": 0.01,
    "store.answer_lost": 0.01,
    "network.is_slow": 0.08,
    "connection.breaks": 0.06,
    "request.is_lost": 0.05,
    "reply.is_dropped": 0.08,
    "read.lags": 0.25,
    "preview.is_down": 0.03,
    "provider.is_down": 0.12,
    "provider.is_busy": 0.08,
    "provider.declines": 0.04,
    "provider.is_confused": 0.04,
    "tool.errs": 0.45,
    "target.changes": 0.12,
    "twin.appears": 0.07,
    "doubt.outlasts_key": 0.12,
    "person.takes_over": 0.025,
    "person.cancels": 0.006,
    "process.stalls": 0.1,
    "clock.jumps": 0.02,
}
#: Longer than any chain of deadlines and back-offs.
CALM = 3600

_ID = re.compile(r"(?:act_|qst_|signoff-)([0-9a-f]{23})")


class Violation(AssertionError):
    """`invariant` is one of those in docs/explanation/testing.md, or "error"."""

    def __init__(self, seed, invariant, why):
        super().__init__(f"Seed {seed} breaks '{invariant}': {why}")
        self.invariant = invariant


class World(logging.Handler):
    """As a log handler, it hears of the errors that the worker keeps from spreading."""

    def __init__(self, seed, db, actions=ACTIONS):
        super().__init__(logging.ERROR)
        self.seed, self.db, self.actions = seed, db, actions
        random = self.random = Random(seed)
        self.scheduler = Scheduler()
        self.count = Counter()
        # An odd seed has every fault and every tool. An even one has its own mix, and so goes deeper into a few paths.
        everything = seed % 2
        self.faults = {name: p * (1.5 if everything else random.choice((0, 0.5, 1, 3))) for name, p in FAULTS.items()}
        self.decide_within, self.execute_within = random.choice((90, 300)), random.choice((20, 120, 900, 900))
        self.tick_every = random.choice((5, 20, 60))
        self.things = random.choice((4, 20, 60))
        self.menu = random.sample(list(KINDS), len(KINDS) if everything else random.choice((2, 4, len(KINDS))))
        #: The share of an agent's wishes that are sequences, or calls that come after another.
        self.ordered = 0.15 if everything else random.choice((0, 0.3, 0.8))
        #: About how many seconds pass between freezes, and between changes of roles or policy.
        self.freeze_every, self.change_every = 400, 50
        #: How often a wish is vague, a reviewer drops a part, and someone undoes what has succeeded.
        self.vague, self.narrowing, self.undoing = 0.06, 0.1, 0.2
        self.wishes = []
        self.storm = True
        self._lines, self._aliases, self._violation = [], {}, None
        self._names = (f"p{number}" for number in itertools.count(1))
        self._cast = []
        self.oracle, self.provider = Oracle(self), Provider(self)
        self.people, self.hosts = People(self), Hosts(self)
        self.stepping_in = SteppingIn(self)
        self.processes, self.tasks = [], {}
        self.own_policies = 0.3
        #: The gate of the administrator and of the checks. No fault touches it.
        self.observer = Gate(db, clock=self.scheduler)

    @property
    def now(self):
        return self.scheduler.now()

    def run(self):
        logging.getLogger("signoff").addHandler(self)
        try:
            story = self.scheduler.spawn(self._story())
            while not story.done and not self._violation:
                self.scheduler.step()
        except Exception:
            self.violate("error", traceback.format_exc())
        finally:
            logging.getLogger("signoff").removeHandler(self)
            for process in self.processes:
                process.kill()
            self.scheduler.kill(None)
            self.observer.close()
        if self._violation:
            raise self._violation
        return self

    async def _story(self):
        self._restore_people()
        self._start_process(True, "usual").kill()
        self.processes.clear()
        for tools in (True, True, True, False):
            self._start_process(tools)
        self.observer.people.add(FREEZER, ["operator"])
        self.spawn(self.people.administer())
        self.spawn(self.people.freeze_now_and_then())
        self.spawn(self._weather())
        while len(self.oracle.records) < self.actions:
            self.spawn(self._new_agent().live())
            await sleep(self.random.expovariate(1 / 50))
        await self._calm()
        ending.check_waiting(self)
        for action_id, record in list(self.oracle.records.items()):
            if record.state in IN_DOUBT:
                await self.people.find_out(action_id, EVERYONE)
        await self._let_workers_finish()  # What came after an unknown outcome may run now.
        for _ in range(2):  # A contradicted one is first acknowledged, then accepted.
            for case in self.observer.recovery():
                await self.people.accept(case.action.id)
        for task in self.tasks.values():
            if self.observer.task(task.id, task.actor).control == "paused":
                await self.stepping_in.give_back(task, rules.OPERATORS[0])
        ending.check_finished(self)
        ending.check_chains(self)

    async def _calm(self):
        """Faults, agents and people stop. Only the workers, and what is already under way, go on."""
        self.note("world", "the faults stop")
        self.storm, self.faults, self.tick_every = False, {}, 120
        self.scheduler.stop(self._cast)
        self.people.unfreeze()
        self._restore_people()
        await sleep(max([self.now, *(process.stalled_until for process in self.processes)]) - self.now + 600)
        await self._let_workers_finish()

    async def _let_workers_finish(self):
        end = self.now + CALM
        while self.now < end and ending.not_waiting_for_a_person(self):
            await sleep(120)

    def _restore_people(self):
        for person, roles in rules.ROLES.items():
            self.people.enrol(person, roles)

    def _new_agent(self):
        return Agent(self, TaskRef("default", f"task{len(self.tasks) + 1}", self.random.choice(rules.ACTORS)))

    def started(self, task):
        self.tasks[task.id] = task
        self.oracle.control.started(task)

    def spawn(self, coroutine):
        """Start something that an agent or a person does, which lasts as long as the storm."""
        if self.storm:
            self._cast.append(self.scheduler.spawn(coroutine))
        else:
            coroutine.close()

    # Processes and faults

    def policy(self, name):
        terms = {"decide_within": self.decide_within, "execute_within": self.execute_within}
        tiers = {"L1": terms, **dict.fromkeys(("L2", "L3"), terms | {"escalate_to": []})}
        return rules.POLICIES[name] | {"answer_within": 200, "tiers": tiers, "limits": [rules.LIMIT]}

    def _start_process(self, tools, policy=None):
        """Some programs have a policy of their own, which may be new to the database or long replaced."""
        if policy is None and self.random.random() < self.own_policies:
            policy = self.random.choice(list(rules.POLICIES))
        process = Process(self, next(self._names), self.provider.tools if tools else (), policy)
        self.oracle.started_with(policy)
        self.processes.append(process)
        process.spawn(process.work())
        return process

    async def through(self, flow, *, tools=False):
        """Run `flow(process)` in some process. None means that it was refused, or that no answer came."""
        while not (able := [process for process in self.processes if process.has_tools or not tools]):
            await sleep(5)
        process = self.random.choice(able)
        fiber = process.spawn(process.serve(flow))
        await join(fiber)
        return fiber.result

    async def crash(self, process):
        if not process.dead:
            self.note(process.name, "dies", count="deaths")
            self.processes.remove(process)
            process.kill()
            await sleep(self.random.expovariate(1 / 20))
            self._start_process(process.has_tools)

    async def _weather(self):
        while True:
            await sleep(self.random.uniform(0, 30))
            seconds = round(self.random.expovariate(1 / self.random.choice((40, 300))))
            if self.fault("clock.jumps"):
                await self._jump(seconds)
            elif self.processes and self.fault("process.stalls"):
                process = self.random.choice(self.processes)
                self.note(process.name, f"stalls for {seconds} s")
                process.stalled_until = self.now + seconds

    async def _jump(self, seconds):
        self.note("world", f"the clock jumps by {seconds} s")
        self.scheduler.advance(seconds)

    def fault(self, name, process=None):
        strikes = self.random.random() < self.faults.get(name, 0)
        if strikes:
            self.count[name] += 1
            if process:
                self.note(process.name, f"fault: {name}")
        return strikes

    # What happens

    def committed(self, process, events):
        for event in events:
            payload, action_id = json.loads(event.payload), event.action_id
            subject, _, what = event.kind.partition(".")
            code, line = (
                payload.get("code") or payload.get("cause"),
                f"commits {event.kind} {payload.get('question') or action_id or event.task_id}",
            )
            if event.kind in ("action.proposed", "action.planning"):
                if payload.get("link") == "edit" and what == "planning":
                    self.oracle.edited(payload["previous"], event.who.removeprefix("person:"))
                card = self.observer.action(action_id)
                self.oracle.planned(card, event.who)
                line += f": {card.tool} {card.args} {card.tier} in {card.task_id}, key {card.key}"
                line += f", {card.link} of {card.previous_id}" if card.link else ""
            self.note(process.name, f"{line} ({code})" if code else line, count=event.kind)
            if code:
                self.count[f"{event.kind}:{code}"] += 1
            if subject == "action" and what in states.ACTION:
                record = self.oracle.records[action_id]
                if (what, code) == ("superseded", "narrowed") and not record.rides:
                    self.oracle.ordering.narrowed(record, event.who, payload["reason"])
                self.oracle.moved(action_id, what, code)
                self.count[f"{what}:{record.card.link or record.origin}"] += 1
                if record.card.tool == SEQUENCE or record.card.sequence_id:
                    part = "step" if record.card.sequence_id else SEQUENCE
                    self.count.update(f"{part}.{what}:{each}" for each in {code, record.card.link} - {None})
                    self.count[f"{part}.{what}"] += 1
                if what == "executing" and kind_of(record.card.tool).hosted:
                    self.hosts.consumed(record.card)
                self.people.notice(action_id, what)
                self._strike(record.card, what)
            elif event.kind == "receipt.contradicts" and payload["recorded"] not in ("partial", "unknown"):
                self.violate("outcome", f"{action_id} is said to be contradicted, and nobody has lied")
            elif event.kind == "control.agent":
                self.oracle.control.returned(event.task_id)
            elif event.kind == "control.paused" and payload.get("cause") == "parent":
                self.oracle.control.left_paused(event.task_id)
            elif event.kind == "control.paused" and payload.get("cause") == "lease_lapsed":
                self.oracle.control.lapsed(event.task_id)
            elif subject == "item":
                self.oracle.check_item(f"{self.oracle.records[action_id].card.idempotency_key}-{payload['item']}", what)
            # A sequence's steps are planned and approved together, which is one moment for people to step in.
            if what not in ("awaiting_approval", "approved") or not self.oracle.records[action_id].rides:
                self.stepping_in.notice(event.task_id, event.kind, payload)

    def _strike(self, card, state):
        """Faults that matter only in one state of an action, and would seldom meet it by chance."""
        if state == "outcome_unknown" and kind_of(card.tool).dedupes and self.fault("doubt.outlasts_key"):
            self.spawn(self._jump(self.random.randint(WINDOW - 40, WINDOW + 20)))
        elif state == "awaiting_approval" and card.tool != SEQUENCE:
            if self.fault("target.changes"):
                self.provider.versions[card.args["name"]] += 1
            if card.tool in KINDS and self.fault("twin.appears"):
                self.spawn(self._new_agent().pursue(card.tool, card.args))

    def note(self, who, what, count=None):
        self._lines.append((self.now, who, what))
        if count:
            self.count[count] += 1

    def _readable(self, text):
        """Ids hold random digits. The engine relies only on their order, so the trace numbers them instead."""

        def alias(found):
            letter = "q" if found[0].startswith("qst_") else "a"
            return self._aliases.setdefault(found[1], f"{letter}{len(self._aliases) + 1}")

        return _ID.sub(alias, text)

    def trace(self):
        return [f"{at - START:9.3f}  {who:<13} {self._readable(what)}" for at, who, what in self._lines]

    def violate(self, invariant, why):
        """Only noted here: the engine would take an exception inside a tool for the tool's own."""
        if not self._violation:
            self.note("ORACLE", f"{invariant}: {why}")
            self.trace()
            self._violation = Violation(self.seed, invariant, self._readable(why))

    def emit(self, record):
        if "but that was not recorded" not in record.msg:  # That follows from a fault of the store.
            self.violate("error", self.format(record))
