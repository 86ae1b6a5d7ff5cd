"""The service behind the tools. Its ledger is the truth about what happened.

It is slow, forgetful and hard to reach, but it never lies: `NoEffect` is true of the request that it
answers, and `NotApplied` comes only after the key has been voided.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from signoff import Ambiguous, Applied, Conflict, Money, NoEffect, NotApplied, NotSeen, Preview, Stale, Target, Tool
from tests.simulator.scheduler import join, sleep

#: How long the provider remembers a key, for the tools that de-duplicate.
WINDOW = 300
UNDO_WITHIN = 400
TIMEOUT = 10
#: A name that makes the preview ask which thing is meant.
VAGUE = "that one"
#: The tool of a sequence's own action, which is never sent.
SEQUENCE = "sequence"


@dataclass(frozen=True)
class Kind:
    effects: str
    reconciles: bool = False
    dedupes: bool = False
    #: Writes are conditional on the version that the preview showed.
    versioned: bool = False
    undoes: bool = False
    timeout: float | None = None
    batch: str | None = None
    effect_key: str | None = None
    #: The agent's process runs it, and reports.
    hosted: bool = False


KINDS = {
    "lookup": Kind("read", timeout=TIMEOUT),
    "tag": Kind("reversible", undoes=True, timeout=TIMEOUT),
    "note": Kind("reversible", dedupes=True),
    "relabel": Kind("reversible", batch="items", reconciles=True, dedupes=True, versioned=True, undoes=True),
    "mail": Kind("external"),
    "publish": Kind("shared", reconciles=True, versioned=True, undoes=True, timeout=TIMEOUT),
    "invite": Kind("external", batch="items", undoes=True, timeout=TIMEOUT),
    "refund": Kind("money", reconciles=True, dedupes=True, undoes=True, timeout=TIMEOUT, effect_key="name"),
    "payout": Kind("money", dedupes=True, timeout=TIMEOUT),
    "grant": Kind("privilege", reconciles=True),
    "purge": Kind("destructive", batch="atomic", reconciles=True, versioned=True, timeout=TIMEOUT),
    "script": Kind("reversible", hosted=True, reconciles=True),
    "rotate": Kind("privilege", hosted=True),
}

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "amount": {"type": "integer"}},
    "required": ["name", "amount"],
}


def kind_of(tool):
    return Kind("steps") if tool == SEQUENCE else KINDS[tool.removesuffix(".undo")]


class ToolError(Exception):
    """A hosted tool's own error. It has finished, with or without its effect."""


@dataclass(eq=False)
class Request:
    tool: str
    args: dict
    action_id: str
    key: str
    attempt: int
    #: The id and expected version of each target.
    targets: tuple
    made_at: float
    left: bool = False
    #: Whether it has been answered or lost, and so can do nothing more.
    over: bool = False
    #: Whether the answer was a `ToolError`.
    erred: bool = False


@dataclass(frozen=True)
class Entry:
    request: Request
    at: float
    visible_at: float
    receipt: Applied


class Provider:
    def __init__(self, world):
        self.world = world
        #: The ledger, by idempotency key.
        self.ledger = defaultdict(list)
        self.versions = Counter()
        self.voided = set()
        self.tools = [self._tool(name, kind) for name, kind in KINDS.items() if not kind.hosted]

    def can_land(self, request):
        absorbed = kind_of(request.tool).dedupes and self.ledger[request.key]
        return not (request.over or absorbed or request.key in self.voided)

    def settle(self, key):
        """Whether this key took effect. If it has not, it now never will."""
        if not self.ledger[key]:
            self.voided.add(key)
        return bool(self.ledger[key])

    def _tool(self, name, kind):
        options = {"timeout": kind.timeout, "dedupes_for": WINDOW if kind.dedupes else None}
        handler = self._read if kind.effects == "read" else self._writer(name)
        tool = Tool(
            name, SCHEMA, handler, effects=kind.effects, batch=kind.batch, effect_key=kind.effect_key, **options
        )
        tool.preview(self.previewer(name, kind))
        undo = [tool.compensate(**options)(self._writer(f"{name}.undo"))] if kind.undoes else []
        for each in [tool, *undo] if kind.reconciles else []:
            each.reconcile(self.reconcile)
        return tool

    async def _travel(self):
        slow = self.world.fault("network.is_slow")
        await sleep(self.world.random.expovariate(1 / 40) if slow else self.world.random.uniform(0.01, 1))

    async def _read(self, args):
        await self._travel()
        if self.world.fault("provider.is_down"):
            raise ConnectionError("no route")
        return {"version": self.versions[args["name"]]}

    def previewer(self, name, kind):
        async def preview(args):
            if self.world.fault("preview.is_down"):
                raise ConnectionError("no route")
            if args["name"] == VAGUE:
                raise Ambiguous("Which one?", argument="name", options=["t0", "t1", "t2"])
            ids = [args["name"] + suffix for suffix in (("", "b", "c") if kind.batch else ("",))]
            targets = [Target("thing", id, version=self.versions[id] if kind.versioned else None) for id in ids]
            await sleep(self.world.random.uniform(0.01, 0.5))
            return Preview(
                f"{name} {args['name']}",
                targets=targets,
                amount=Money(args["amount"], "CNY") if kind.effects == "money" else None,
                undo_within=UNDO_WITHIN if kind.undoes else None,
            )

        return preview

    def _writer(self, name):
        async def write(args, run):
            world = self.world
            targets = tuple((target.id, target.version) for target in run.targets)
            request = Request(name, dict(args), run.action_id, run.idempotency_key, run.attempt, targets, world.now)
            world.note("tool", f"sends {name} {args} as {request.key}, attempt {run.attempt}")
            world.oracle.sent(request)
            return await self.transmit(request)

        return write

    async def transmit(self, request):
        world = self.world
        try:
            await sleep(world.random.uniform(0.001, 0.2))
            request.left = True
        finally:
            request.over = not request.left
        delivery = world.scheduler.spawn(self._deliver(request))
        if world.fault("connection.breaks"):
            raise ConnectionError("reset while the request was under way")
        await join(delivery)
        await self._travel()
        if world.fault("reply.is_dropped"):
            raise ConnectionError("reset before the reply")
        if isinstance(delivery.result, Exception):
            raise delivery.result
        return delivery.result

    async def _deliver(self, request):
        await self._travel()
        answer = self._answer(request)
        request.over = True
        self.world.note("provider", f"answers {request.key}: {answer if isinstance(answer, Exception) else 'done'}")
        return answer

    def _answer(self, request):
        world, kind, earlier = self.world, kind_of(request.tool), self.ledger[request.key]
        # No sender can keep a request that is held up for ever from arriving after its key is forgotten.
        too_old = kind.dedupes and world.now - request.made_at >= (WINDOW if request.attempt == 1 else WINDOW / 10)
        if too_old or world.fault("request.is_lost"):
            return ConnectionError("lost on the way")
        if request.key in self.voided:
            return NoEffect("the key was voided")
        if world.fault("provider.is_busy"):
            return NoEffect("busy", retry=True)
        if world.fault("provider.declines"):
            return NoEffect("declined")
        request.erred = kind.hosted and world.fault("tool.errs")
        if request.erred and world.random.random() < 0.5:
            return ToolError("before its effect")
        if kind.dedupes and earlier and world.now - earlier[-1].at < WINDOW:
            world.count["provider.deduplicates"] += 1
            return earlier[-1].receipt
        if kind.versioned and world.fault("target.changes"):
            self.versions[request.targets[0][0]] += 1
        if kind.versioned and any(self.versions[id] != version for id, version in request.targets):
            return Stale("another version")
        ids = [id for id, _ in request.targets] if kind.versioned else []
        self.versions.update(ids)
        receipt = Applied("done", versions={id: self.versions[id] for id in ids})
        lag = world.random.expovariate(1 / 200) if world.fault("read.lags") else 0
        earlier.append(Entry(request, world.now, world.now + lag, receipt))
        world.count["effects"] += 1
        world.oracle.landed(request)
        return ToolError("after its effect") if request.erred else receipt

    async def reconcile(self, _args, run):
        world, key = self.world, run.idempotency_key
        await self._travel()
        if world.fault("provider.is_down"):
            raise ConnectionError("no route")
        if world.fault("provider.is_confused"):
            answer = Conflict("two records look alike")
        elif found := self.ledger[key]:
            answer = found[0].receipt if found[0].visible_at <= world.now else NotSeen()
        elif key in self.voided or world.random.random() < 0.15:
            self.settle(key)
            answer = NotApplied()
        else:
            answer = NotSeen()
        world.note("provider", f"looks {key} up: {type(answer).__name__}")
        await self._travel()
        return answer
