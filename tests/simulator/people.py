"""People: slow, fickle and often not entitled, but honest about what the provider shows."""

from signoff.engine.decisions import edits, resolve, retry_and_undo
from signoff.engine.decisions.narrow import narrow
from signoff.views.caller import Caller
from tests.simulator import rules
from tests.simulator.agents import AMOUNTS
from tests.simulator.provider import SEQUENCE, kind_of
from tests.simulator.scheduler import sleep

IN_DOUBT = ("outcome_unknown", "needs_recovery", "abandoned")
EVERYONE = (*rules.ROLES, "alice")
#: An operator who does nothing else, and never loses the role.
FREEZER = "fritz"


def person(name):
    return Caller("default", name, channel="library", trusted=True)


def _has_parts(card):
    return bool(card.steps or (kind_of(card.tool).batch == "items" and card.preview and card.preview.targets))


class People:
    def __init__(self, world):
        self.world, self.random, self.oracle = world, world.random, world.oracle

    def notice(self, action_id, state):
        """People act on what they are notified of."""
        record, chance = self.oracle.records[action_id], self.random.random()
        card = record.card
        if record.rides and state in ("awaiting_approval", "approved"):
            if chance < 0.03:
                self.world.spawn(self._decide_a_step(card))
        elif record.rides and state == "executing" and chance < 0.2:
            whole = self.oracle.records[card.sequence_id].card
            self.world.spawn(self._meddle(whole) if chance < 0.13 else self._stop(whole))
        elif state == "awaiting_approval" and chance < 0.95:
            self.world.spawn(self._review(action_id))
        elif (state == "approved" and card.tier >= "L2" and chance < 0.25) or (state == "executing" and chance < 0.03):
            self.world.spawn(self._meddle(card))
        elif (state == "needs_recovery" and chance < 0.8) or (state == "outcome_unknown" and chance < 0.15):
            self.world.spawn(self._recover(action_id))
        elif state == "partial" and chance < 0.9:
            self.world.spawn(self._amend(card, ("remainder", "remainder", "compensate", "accept")))
        elif (
            state == "succeeded"
            and (kind_of(card.tool).undoes or card.tool == SEQUENCE)
            and chance < self.world.undoing
        ):
            self.world.spawn(self._amend(card, ("compensate",)))

    async def think(self, usually=15):
        await sleep(self.random.expovariate(1 / self.random.choice((1, usually, usually, usually, usually * 8))))

    def do(self, by, what, act):
        """`act(gate)` and the oracle's note of it are one step, since a decision counts even if its answer is lost."""

        def noted(process):
            self.world.note(by, what)
            return act(process.gate)

        return self.world.through(lambda process: process.store(noted, process))

    # Deciding

    async def _review(self, action_id):
        """Everyone decides on the card that they were sent, however old it has become."""
        card, random = self.oracle.records[action_id].card, self.random
        likely = ["ann", "cat", "sue", "fay"] if card.tier == "L3" else ["abe", "ann", card.actor]
        random.shuffle(likely)
        if "actor" in card._seats:  # Mostly in time, and now and then after staff have tried.
            likely.insert(random.choice((0, 0, 1)), self.oracle.control.tasks[card.task_id].actor)
        for by in likely * 2:
            await self.think(8)
            by = random.choice(EVERYONE) if random.random() < 0.2 else by
            act = random.choices((self._approve, self._reject, self._edit, self._revoke), (81, 4, 9, 6))[0]
            await (self._narrow if _has_parts(card) and random.random() < self.world.narrowing else act)(card, by)
            if self.oracle.records[action_id].state != "awaiting_approval" and random.random() < 0.7:
                return

    async def _meddle(self, card):
        """Something changes in the short time between the approval and the sending, or the resending."""
        random, way = self.random, self.random.random()
        voter = random.choice([*self.oracle.records[card.id].yes] or ["bob"])
        await sleep(random.uniform(0, 1))
        if way < 0.25:
            await self._revoke(card, voter)
        elif way < 0.35:
            await (self._narrow if _has_parts(card) and way < 0.3 else self._edit)(card, voter)
        elif way < 0.65:
            self.activate(random.choice(("strict", "thrifty")))
        elif voter in rules.ROLES:
            self.enrol(voter, () if way < 0.8 else rules.ROLES[voter], disabled=way >= 0.8)
            await self.think(30)
            self.enrol(voter, rules.ROLES[voter])

    def _approve(self, card, by):
        def act(gate):
            self.oracle.approved(card, by, gate.approve(card.id, by=by, plan_hash=card.plan_hash))

        return self.do(by, f"approves {card.id}", act)

    def _reject(self, card, by):
        def act(gate):
            self.oracle.took_back(by, gate.reject(card.id, by=by, reason="No."))

        return self.do(by, f"rejects {card.id}", act)

    def _revoke(self, card, by):
        def act(gate):
            self.oracle.took_back(by, gate.revoke(card.id, by=by, reason="On second thoughts, no."))

        return self.do(by, f"revokes {card.id}", act)

    async def _stop(self, sequence):
        await self._revoke(sequence, self.random.choice(rules.OPERATORS))

    async def _decide_a_step(self, card):
        await self._approve(card, self.random.choice(EVERYONE))

    async def _narrow(self, card, by):
        card = self.random.choice([card, *filter(_has_parts, card.steps)])
        parts, to_drop = [part.id for part in card.steps or card.preview.targets], self.oracle.ordering.to_drop
        reason = f"Reason {len(to_drop)}."
        without = self.random.sample(parts, self.random.choice((1, 1, len(parts) - 1)))
        to_drop[reason] = card.id, without
        self.world.note(by, f"drops {without} from {card.id}")
        await self.world.through(lambda p: narrow(p.core, p, person(by), card.id, without, reason, card.plan_hash))

    async def _edit(self, card, by):
        if card.tool == SEQUENCE:
            await self._narrow(card, by)
        # Editors lose their vote, and enough people must be left to fill the seats.
        elif len(self.oracle.records[card.id].editors) < 2:
            args = card.args | {"amount": self.random.choice(AMOUNTS)}
            self.oracle.asked(card.task_id, card.tool, args)
            self.world.note(by, f"edits {card.id} to {args}")
            await self.world.through(lambda p: edits.edit(p.core, p, person(by), card.id, args, card.plan_hash))

    # Recovering

    async def _recover(self, action_id):
        for _ in range(5):
            await self.think(30)
            if self.oracle.records[action_id].state not in IN_DOUBT:
                return
            by, way = self.random.choice(rules.OPERATORS), self.random.random()
            if way < 0.2:
                self.world.note(by, f"has {action_id} checked again")
                await self.world.through(lambda p, by=by: resolve.check_again(p.core, p, person(by), action_id))
            elif way < 0.35:
                await self._resolve(action_id, by, "abandoned")
            else:
                await self.find_out(action_id, self.random.sample(EVERYONE, 5))

    async def find_out(self, action_id, voters):
        """Look in the ledger. Before saying that it did not happen, have the provider void the key."""
        action = self.world.observer.action(action_id)
        if action.state not in IN_DOUBT or action.steps:
            return
        in_hand = [item.idempotency_key for item in action.items if item.state == "unknown"]
        if self.world.provider.settle(in_hand[0] if in_hand else action.idempotency_key):
            outcome = "partial" if self.random.random() < 0.1 else "succeeded"
            await self._resolve(action_id, self.random.choice(rules.OPERATORS), outcome)
            return
        for by in voters:
            if self.oracle.records[action_id].state in IN_DOUBT:
                self.oracle.records[action_id].said_no_effect.add(by)
                await self._resolve(action_id, by, "failed")

    def _resolve(self, action_id, by, outcome):
        return self.do(
            by,
            f"resolves {action_id} as {outcome}",
            lambda gate: gate.resolve(action_id, by=by, outcome=outcome, evidence="The provider's ledger."),
        )

    def accept(self, action_id):
        return self._resolve(action_id, self.random.choice(rules.OPERATORS), "partial")

    async def _amend(self, card, ways):
        for _ in range(self.random.randint(1, 3)):
            await self.think(40)
            by, way = self.random.choice((*rules.OPERATORS, card.actor)), self.random.choice(ways)
            if way == "accept":
                await self.accept(card.id)
            else:
                self.world.note(by, f"asks to {way} {card.id}")
                await self.world.through(
                    lambda p, by=by, way=way: getattr(retry_and_undo, way)(p.core, p, person(by), card.id)
                )

    # Administering

    async def administer(self):
        random = self.random
        while True:
            await sleep(random.expovariate(1 / self.world.change_every))
            way, person = random.random(), random.choice(list(rules.ROLES))
            if way < 0.3:
                self.activate(random.choice(list(rules.POLICIES)))
            elif way < 0.5:
                self.enrol(person, rules.ROLES[person], disabled=True)
            elif way < 0.6:
                self.enrol(person, random.choice(((), ("approver",), ("supervisor",))))
            else:
                changed = [
                    p for p in rules.ROLES if p in self.oracle.disabled or self.oracle.roles[p] != rules.ROLES[p]
                ]
                for person in changed[:2]:
                    self.enrol(person, rules.ROLES[person])

    async def freeze_now_and_then(self):
        """Sometimes for longer than an approval lasts."""
        while True:
            await sleep(self.random.expovariate(1 / self.world.freeze_every))
            tool = self.random.choice((None, *self.world.menu))
            self.world.note("admin", f"freezes {tool or 'all writes'}")
            self.world.observer.freeze(by=FREEZER, reason="An incident.", tool=tool, unseen=True)
            self.oracle.frozen.add(tool)
            await self.think(15)
            self.unfreeze()

    def unfreeze(self):
        while self.oracle.frozen:
            self.world.note("admin", "lifts the freeze")
            self.world.observer.unfreeze(by=FREEZER, tool=self.oracle.frozen.pop())

    def activate(self, name):
        self.world.note("admin", f"activates the policy '{name}'")
        self.world.observer.policies.activate(self.world.policy(name), by="admin")
        self.oracle.policy, self.oracle.chosen = name, True

    def enrol(self, person, roles, *, disabled=False):
        people = self.world.observer.people
        self.world.note("admin", f"{'disables' if disabled else 'enrols'} {person} {roles}")
        people.add(person, roles)
        (people.disable if disabled else people.enable)(person)
        self.oracle.roles[person] = roles
        (self.oracle.disabled.add if disabled else self.oracle.disabled.discard)(person)
