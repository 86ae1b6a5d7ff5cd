"""Six measures of how people and the gate work together. docs/reference/insight.md defines each."""

from collections import Counter, defaultdict, namedtuple
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from signoff.engine.guards import vote_substitutes
from signoff.engine.queries import read_access
from signoff.engine.queries.installation import WORKER_SEEN
from signoff.engine.transaction.context import Core
from signoff.model import revision_kinds
from signoff.model.plan import Plan
from signoff.model.quorum import read_terms
from signoff.model.records import Setting
from signoff.model.statistics import percentile
from signoff.store import history, notices
from signoff.views.caller import Caller

#: An approval that comes this soon after first seeing a request is taken for unread.
HASTY = 3.0
DAY = 86400.0
#: Stands for the tier of a call that got none: it was denied at once, or has no plan yet.
NO_TIER = "none"

Call = namedtuple("Call", history.MEASURED)  # type: ignore[misc]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass
class Tally:
    tasks: set[str] = field(default_factory=set)
    waits: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def measures(self) -> dict[str, Any]:
        """None where there is nothing to measure."""
        n = self.counts
        return {
            "interruptions_per_task": _share(n["interruptions"], len(self.tasks)),
            "wait_p50": percentile(self.waits, 0.5),
            "wait_p95": percentile(self.waits, 0.95),
            "timeout_rate": _share(n["timed_out"], n["approved"] + n["rejected"] + n["timed_out"]),
            "hasty_approval_rate": _share(n["hasty_votes"], n["votes"]),
            "rollback_rate": _share(n["rolled_back"], n["approved"]),
            "recheck_failure_rate": _share(n["failed_recheck"], n["approved"]),
        }

    def data(self) -> dict[str, Any]:
        names = ("calls", "interruptions", "approved", "rejected", "edited", "timed_out", "observed", "votes")
        return {"tasks": len(self.tasks), **{name: self.counts[name] for name in names}, **self.measures()}


@dataclass
class Measured:
    tenant: str
    since: float
    until: float
    overall: Tally = field(default_factory=Tally)
    by_tier: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    by_tool: defaultdict[tuple[str, str], Tally] = field(default_factory=lambda: defaultdict(Tally))
    #: For a tool with a reader: by tool, and by program, table or host.
    by_part: defaultdict[tuple[str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    #: By the number of the day since the epoch, in UTC.
    by_day: defaultdict[int, Tally] = field(default_factory=lambda: defaultdict(Tally))
    #: The earlier and the later half of the time.
    halves: tuple[Tally, Tally] = field(default_factory=lambda: (Tally(), Tally()))
    #: Questions and escalations. They are interruptions that belong to no tier.
    questions: int = 0
    #: Votes, by person and day.
    workload: Counter[tuple[str, int]] = field(default_factory=Counter)

    def tallies(self, call: Any) -> list[Tally]:
        half = self.halves[call.created_at >= (self.since + self.until) / 2]
        day, tier = self.by_day[int(call.created_at // DAY)], call.tier or NO_TIER
        return [self.overall, day, half, self.by_tier[tier], self.by_tool[call.tool, tier]]


def _outcomes(call: Any, now: float) -> Iterator[str]:
    yield "calls"
    if call.waiver == "observe":
        yield "observed"
    has_seats = call.terms_json and read_terms(call.terms_json).seats
    if not has_seats or (call.waiver and "break_glass:" not in call.waiver):
        return
    if call.link not in revision_kinds.CHANGED:
        yield "interruptions"
    if call.state == "superseded" and call.code != "earlier_step":
        yield "edited"
    if call.approved_at is not None:
        yield "approved"
        if call.state in ("stale", "denied"):
            yield "failed_recheck"
        if call.code == "compensated":
            yield "rolled_back"
    elif call.state == "rejected":
        yield "rejected"
    elif call.code == "decide_deadline" or (call.state == "awaiting_approval" and call.expires_at <= now):
        yield "timed_out"


def _count_parts(found: Measured, call: Any, plan: Plan) -> None:
    """A request counts for the programs that made it ask, and not for the harmless ones on the same line."""
    if not (read := plan.findings) or call.link == "recheck":
        return
    if call.sequence_id and call.waiver == vote_substitutes.with_sequence(call.sequence_id):
        call = call._replace(waiver=None, state="rejected" if call.code in ("rejected", "declined") else call.state)
    outcomes = set(_outcomes(call, found.until))
    is_denied = call.state == "denied" and not call.terms_json
    counts = {"rejected": int("rejected" in outcomes)}
    if call.link not in revision_kinds.CHANGED:
        counts |= {"calls": 1, "asked" if "interruptions" in outcomes else "denied" if is_denied else "passed": 1}
    for part in {*(read.tables or read.asks_for or read.programs or read.hosts or ["(other)"])}:
        found.by_part[call.tool, part].update(counts)


def measure(core: Core, tenant: str, lasting: float, most_tools: int | None = None, *, parts: bool = False) -> Measured:
    """Measure the calls of the last `lasting` seconds. Older history is not read, and plans only for `parts`."""
    now = core.db.now()
    found, before = Measured(tenant, now - lasting, now), "z"
    while True:
        with core.db.read() as session:
            page: list[Any] = [Call(*row) for row in session.all(history.NEWEST_BEFORE, tenant=tenant, before=before)]
            if not (calls := {call.id: call for call in page if call.created_at >= found.since}):
                break
            votes = session.all(history.VOTES_BETWEEN, low=page[-1].id, high=page[0].id)
            plans = session.all(history.PLANS_WITH_FINDINGS, low=page[-1].id, high=page[0].id) if parts else ()
        before = page[-1].id
        for action_id, text in (each for each in plans if each[0] in calls):
            _count_parts(found, calls[action_id], Plan(text))
        for call in (each for each in calls.values() if each.sequence_id is None or each.audience):
            # A step that goes back to people interrupts them, and is no further call.
            outcomes = [each for each in _outcomes(call, found.until) if not (call.sequence_id and each == "calls")]
            for tally in found.tallies(call):
                tally.tasks.add(call.task_id)
                tally.counts.update(outcomes)
                if "approved" in outcomes or "rejected" in outcomes:
                    tally.waits.append((call.approved_at or call.ended_at) - call.created_at)
        for action_id, person, approve, at, seen_at in (vote for vote in votes if vote[0] in calls):
            found.workload[person, int(at // DAY)] += 1
            for tally in found.tallies(call := calls[action_id]) if approve else ():
                # If no first view was recorded, the time counts from the proposal.
                tally.counts.update(votes=1, hasty_votes=at - min(seen_at or call.created_at, at) <= HASTY)
    for task_id, at in core.db.all(history.QUESTIONS_SINCE, tenant=tenant, since=found.since):
        found.questions += 1
        for tally in (found.overall, found.by_day[int(at // DAY)]):
            tally.tasks.add(task_id)
            tally.counts["interruptions"] += 1
    if most_tools is not None:
        _fold_rare_tools(found, most_tools)
    return found


def for_caller(
    core: Core, caller: Caller, lasting: float, most_tools: int | None = None, *, parts: bool = False
) -> Measured:
    read_access.require(core, caller, "measures")
    return measure(core, caller.tenant, lasting, most_tools, parts=parts)


@dataclass(frozen=True)
class Backlog:
    depths: dict[str, int]
    oldest_unknown_age: float
    failing_channels: int
    unreached_people: int
    #: 0 if no worker has ever run.
    worker_seen_at: float


def backlog(core: Core, caller: Caller) -> Backlog:
    read_access.require(core, caller, "metrics")
    tenant = caller.tenant
    with core.db.read() as session:
        now, open_counts = session.now(), session.all(history.OPEN_COUNTS, tenant=tenant)
        channels, seen = session.all(notices.CHANNELS, tenant=tenant), session.get(Setting, WORKER_SEEN)
        states = ("planning", "awaiting_approval", "approved", "executing", "outcome_unknown")
        depths = {name: sum(count for state, count, _ in open_counts if state == name) for name in states}
        depths |= {name: session.one(size, tenant=tenant, now=now) or 0 for name, size in history.QUEUE_SIZES.items()}
        depths["awaiting_approval"] = max(depths["awaiting_approval"] - depths["awaiting_actor"], 0)
        depths["deliveries"] = sum(session.one(notices.WAITING, channel_id=row.id) or 0 for row in channels)
        unreached = [session.all(notices.UNREACHED, channel_id=row.id, tenant=tenant) for row in channels]
    sent = [at for state, _, at in open_counts if at and state in ("outcome_unknown", "needs_recovery")]
    failing = sum(bool(row.problem or missed) for row, missed in zip(channels, unreached, strict=True))
    people = len({each.person for missed in unreached for each in missed})
    return Backlog(depths, now - min(sent, default=now), failing, people, float(seen.value) if seen else 0)


def _fold_rare_tools(found: Measured, most: int) -> None:
    ranked = sorted(found.by_tool, key=lambda key: (-found.by_tool[key].counts["calls"], key))
    for (_, tier), rare in [(key, found.by_tool.pop(key)) for key in ranked[most:]]:
        rest = found.by_tool["(other)", tier]
        rest.tasks |= rare.tasks
        rest.waits += rare.waits
        rest.counts += rare.counts
