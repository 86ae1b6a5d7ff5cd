"""Promise 4, as the oracle sees it: in whose hands each task is, going by what people were told."""

from collections import Counter
from dataclasses import dataclass, field

from signoff.model import states
from tests.simulator.provider import SEQUENCE


@dataclass
class Hands:
    actor: str
    children: list = field(default_factory=list)
    records: list = field(default_factory=list)
    #: Taken from its agent, and not yet given back by a person. A lapsed lease changes nothing here.
    taken: bool = False
    holder: str | None = None
    until: float = 0.0
    ended: bool = False


class Control:
    def __init__(self, world):
        self.world = world
        self.tasks = {}
        #: How many people are giving each task back just now.
        self._giving_back = Counter()

    def _require(self, holds, why):
        if not holds:
            self.world.violate("takeover", why)

    def started(self, task):
        if task.id not in self.tasks:
            self.tasks[task.id] = Hands(task.actor)
            if task.parent_id:
                self.tasks[task.parent_id].children.append(task.id)

    def _family(self, task_id):
        return [task_id, *(each for child in self.tasks[task_id].children for each in self._family(child))]

    def took_over(self, state, by, ttl):
        world, hands = self.world, self.tasks[state.id]
        held = world.now < hands.until
        self._require(not held or hands.holder == by, f"{by} took {state.id} from {hands.holder}")
        hands.holder, hands.until = by, world.now + ttl
        if held:
            return
        for record in hands.records:
            if record.origin != "person":
                record.stopped = f"{by} took over {state.id}"
            shown = record.card.id in state.in_flight or record.state in states.IN_DOUBT
            hidden = any(map(world.provider.can_land, record.requests)) and not shown
            self._require(not hidden, f"{by} was not shown that {record.card.id} is in flight")
        for task_id in [state.id, *hands.children]:
            self.tasks[task_id].taken = True

    def renewed(self, task_id, by, ttl):
        hands = self.tasks[task_id]
        self._require(hands.holder == by and self.world.now < hands.until, f"{by} renewed a lost lease on {task_id}")
        hands.until = self.world.now + ttl

    def giving_back(self, task_id, change):
        self._giving_back[task_id] += change

    def _is_given_back(self, task_id):
        return any(task_id in self._family(each) for each in +self._giving_back)

    def lapsed(self, task_id):
        """Before its time, a lease lapses only because its holder is disabled."""
        hands = self.tasks[task_id]
        over = self.world.now >= hands.until or hands.holder in self.world.oracle.disabled
        self._require(over, f"{hands.holder} lost {task_id} under a live lease")
        hands.until = 0.0

    def left_paused(self, task_id):
        """Given back while its parent is out of the agent's hands, it is held by nobody."""
        if self._is_given_back(task_id):
            self.tasks[task_id].holder, self.tasks[task_id].until = None, 0.0

    def returned(self, task_id):
        self._require(self._is_given_back(task_id), f"the agent got {task_id} back, and nobody gave it")
        hands = self.tasks[task_id]
        hands.taken, hands.holder, hands.until = False, None, 0.0

    def ended(self, task_id):
        for each in self._family(task_id):
            hands = self.tasks[each]
            if hands.ended:
                continue
            hands.ended, hands.until = True, 0.0
            left = [record.card.id for record in hands.records if record.state in states.UNSENT]
            left += [question.id for question in self.world.observer.questions(task=each) if question.state == "open"]
            self._require(not left, f"{each} was cancelled, but {left} still wait")

    def sent(self, record, key):
        task_id = record.card.task_id
        hands = self.tasks[task_id]
        if record.origin != "person":
            self._require(not hands.ended, f"{key} was sent after {task_id} had ended")
        if record.origin == "agent":
            self._require(not hands.taken, f"the agent sent {key} while {task_id} was out of its hands")
        elif record.origin == "lease":
            holds = hands.holder == record.card.actor and self.world.now < hands.until
            self._require(holds, f"{record.card.actor} sent {key} without the lease")
            # The agent may start a read at any time, so only its writes count.
            writes = (r for r in hands.records if r.origin == "agent" and r.card.tool not in ("lookup", SEQUENCE))
            busy = [other.card.id for other in writes if other.state == "executing"]
            self._require(not busy, f"{key} was sent while the agent's {busy} had not drained")
