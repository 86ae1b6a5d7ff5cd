"""The measures as people read them, and in words what looks wrong."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from signoff.engine.queries.measures import DAY, HASTY, Measured
from signoff.model import times
from signoff.model.phrase import Phrase, say
from signoff.model.statistics import percentile
from signoff.views.cards.text import visible

LABELS = {
    "interruptions_per_task": say("Interruptions per task"),
    "wait_p50": say("Median wait"),
    "wait_p95": say("Wait, P95"),
    "timeout_rate": say("Timed out"),
    "hasty_approval_rate": say("Approved within 3 s"),
    "rollback_rate": say("Undone after approval"),
    "recheck_failure_rate": say("Failed the re-check"),
}
PART_LABELS = {"asked": say("Asked"), "passed": say("Passed"), "rejected": say("Rejected"), "denied": say("Denied")}
#: Fewer cases than this show nothing.
_ENOUGH = 10
#: At three minutes each, this is a whole working day.
_MOST_A_DAY = 150


def shown(name: str, value: float | None) -> str | timedelta:
    if value is None:
        return "–"
    if name.startswith("wait"):
        return timedelta(seconds=round(value, 1))
    return f"{value:.0%}" if name.endswith("rate") else f"{value:.2f}"


Findings = Iterator[tuple[str, Phrase]]


def findings(found: Measured) -> Findings:
    """Each with a stable code."""
    for look in (_tiers, _haste, _tools, _workload):
        yield from look(found)


def _tiers(found: Measured) -> Findings:
    waits = [found.by_tier[tier].waits if tier in found.by_tier else [] for tier in ("L2", "L3")]
    l2, l3 = (percentile(each, 0.5) for each in waits)
    if min(map(len, waits)) >= _ENOUGH and 0.8 * l2 <= l3 <= 1.25 * l2:
        medians = {"l2": shown("wait", l2), "l3": shown("wait", l3)}
        words = say("L2 and L3 wait about as long ({l2} and {l3}), so people may be treating them alike.", **medians)
        yield "tiers_alike", words


def _haste(found: Measured) -> Findings:
    then, now, whole = (
        tally.measures()["hasty_approval_rate"] if tally.counts["votes"] >= _ENOUGH else None
        for tally in (*found.halves, found.overall)
    )
    if then is not None and now is not None and now - then >= 0.15:
        n = {"then": f"{then:.0%}", "now": f"{now:.0%}", "seconds": int(HASTY)}
        rise = say("Approvals given within {seconds} seconds rose from {then} to {now}. They may be going unread.", **n)
        yield "hasty_rising", rise
    elif whole is not None and whole >= 0.5:
        n = {"share": f"{whole:.0%}", "seconds": int(HASTY)}
        yield "hasty", say("{share} of approvals came within {seconds} seconds. They may be going unread.", **n)


def _tools(found: Measured) -> Findings:
    for (tool, tier), tally in sorted(found.by_tool.items()):
        n, named = tally.counts, {"tool": visible(tool), "tier": tier}
        if n["approved"] >= 2 * _ENOUGH and not (n["rejected"] or n["edited"]):
            words = say(
                "{tool} ({tier}) was approved all {count} times. Either it need not be asked, or it is not read.",
                count=n["approved"],
                **named,
            )
            yield "always_approved", words
        if (count := n["timed_out"]) >= _ENOUGH / 2 and tally.measures()["timeout_rate"] >= 0.2:
            words = say(
                "{count} requests for {tool} ({tier}) ran out undecided. Check who is told.", count=count, **named
            )
            yield "timeouts", words
        if count := n["observed"]:
            words = say(
                "{tool} is only observed: {count} calls ran that would have been asked at {tier}.", count=count, **named
            )
            yield "observed", words


def _workload(found: Measured) -> Findings:
    busiest = {person: count for (person, _), count in sorted(found.workload.items(), key=lambda each: each[1])}
    for name, count in sorted((visible(person), count) for person, count in busiest.items() if count > _MOST_A_DAY):
        words = say("{name} made {count} decisions in one day, more than anyone can read.", name=name, count=count)
        yield "overloaded", words


def data(found: Measured) -> dict[str, Any]:
    return {
        "tenant": found.tenant,
        "since": times.iso(found.since),
        "until": times.iso(found.until),
        "overall": found.overall.data(),
        "tiers": [{"tier": tier, **tally.data()} for tier, tally in sorted(found.by_tier.items())],
        "tools": [
            {"tool": tool, "tier": tier, **tally.data()} for (tool, tier), tally in sorted(found.by_tool.items())
        ],
        "parts": sorted(
            (
                {"tool": tool, "part": part, **{name: counts[name] for name in ("calls", *PART_LABELS)}}
                for (tool, part), counts in sorted(found.by_part.items())
            ),
            key=lambda row: (-row["asked"], -row["calls"]),
        ),
        "days": [{"day": times.iso(day * DAY)[:10], **tally.data()} for day, tally in sorted(found.by_day.items())],
        "findings": [{"code": code, "text": str(words)} for code, words in findings(found)],
    }
