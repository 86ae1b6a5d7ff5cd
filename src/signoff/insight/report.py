"""The measures as people read them, and in words what looks wrong."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from signoff.engine.queries.measures import DAY, HASTY, Measured, Tally
from signoff.model import times
from signoff.model.phrase import Phrase, say
from signoff.model.statistics import percentile
from signoff.views.cards.sheet import labelled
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
#: Passed, denied and asked add up to the calls.
PART_LABELS = {
    "calls": say("Calls"),
    "passed": say("Passed"),
    "denied": say("Denied"),
    "asked": say("Asked"),
    "rejected": say("Asked, then rejected"),
}
#: Fewer cases than this show no trend.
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
    for look in (_tiers, _haste, _shares, _tools, _workload):
        yield from look(found)


def verdict(found: Measured) -> tuple[str, Phrase]:
    """`warnings`, `too_few` or `fine`, and that in words."""
    ended = sum(found.overall.counts[name] for name in ("approved", "rejected", "timed_out"))
    if count := len(list(findings(found))):
        return "warnings", say("Warnings: {count}", count=count)
    if ended < _ENOUGH:
        return "too_few", say("Too few requests have been decided to judge these figures: {count}.", count=ended)
    return "fine", say("Nothing looks wrong in these figures.")


def _is_high(share: float | None, count: int, limit: float) -> bool:
    """A single case is enough only where it is most of all cases."""
    return share is not None and (share > 0.5 or (share >= limit and count > 1))


def _high_shares(tally: Tally, what: Phrase) -> Findings:
    n, shares = tally.counts, tally.measures()
    if _is_high(shares["timeout_rate"], count := n["timed_out"], 0.2):
        ended = n["approved"] + n["rejected"] + count
        words = say(
            "{what}: {count} of {total} ran out undecided. Check who is told.", what=what, count=count, total=ended
        )
        yield "timeouts", words
    about = {"what": what, "total": n["approved"]}
    if _is_high(shares["rollback_rate"], count := n["rolled_back"], 0.2):
        yield "rollbacks", say("{what}: {count} of {total} approved were undone later.", count=count, **about)
    if _is_high(shares["recheck_failure_rate"], count := n["failed_recheck"], 0.2):
        words = say("{what}: {count} of {total} approved failed the re-check, and did not run.", count=count, **about)
        yield "failed_rechecks", words


def _shares(found: Measured) -> Findings:
    """By tool. The whole is reported only where no single tool explains it."""
    by_tool = [
        finding
        for (tool, tier), tally in sorted(found.by_tool.items())
        for finding in _high_shares(tally, say("Requests for {tool} ({tier})", tool=visible(tool), tier=tier))
    ]
    explained = {code for code, _ in by_tool}
    yield from (each for each in _high_shares(found.overall, say("All requests")) if each[0] not in explained)
    yield from by_tool


def _is_hasty(tally: Tally) -> bool:
    return _is_high(tally.measures()["hasty_approval_rate"], tally.counts["hasty_votes"], 0.5)


def _tiers(found: Measured) -> Findings:
    waits = [found.by_tier[tier].waits if tier in found.by_tier else [] for tier in ("L2", "L3")]
    l2, l3 = (percentile(each, 0.5) for each in waits)
    if min(map(len, waits)) >= _ENOUGH and 0.8 * l2 <= l3 <= 1.25 * l2:
        medians = {"l2": shown("wait", l2), "l3": shown("wait", l3)}
        words = say("L2 and L3 wait about as long ({l2} and {l3}), so people may be treating them alike.", **medians)
        yield "tiers_alike", words


def _haste(found: Measured) -> Findings:
    then, now = (
        tally.measures()["hasty_approval_rate"] if tally.counts["votes"] >= _ENOUGH else None for tally in found.halves
    )
    if then is not None and now is not None and now - then >= 0.15:
        n = {"then": f"{then:.0%}", "now": f"{now:.0%}", "seconds": int(HASTY)}
        rise = say("Approvals given within {seconds} seconds rose from {then} to {now}. They may be going unread.", **n)
        yield "hasty_rising", rise
    elif _is_hasty(found.overall):
        yield "hasty", _unread(found.overall)
    else:
        for (tool, tier), tally in sorted(found.by_tool.items()):
            if _is_hasty(tally):
                yield "hasty", labelled(f"{visible(tool)} ({tier})", _unread(tally))


def _unread(tally: Tally) -> Phrase:
    n = {"share": f"{tally.measures()['hasty_approval_rate']:.0%}", "seconds": int(HASTY)}
    return say("{share} of approvals came within {seconds} seconds. They may be going unread.", **n)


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
        "questions": found.questions,
        "tiers": [{"tier": tier, **tally.data()} for tier, tally in sorted(found.by_tier.items())],
        "tools": [
            {"tool": tool, "tier": tier, **tally.data()} for (tool, tier), tally in sorted(found.by_tool.items())
        ],
        "parts": sorted(
            (
                {"tool": tool, "part": part, **{name: counts[name] for name in PART_LABELS}}
                for (tool, part), counts in sorted(found.by_part.items())
            ),
            key=lambda row: (-row["asked"], -row["calls"]),
        ),
        "days": [{"day": times.iso(day * DAY)[:10], **tally.data()} for day, tally in sorted(found.by_day.items())],
        "verdict": verdict(found)[0],
        "findings": [{"code": code, "text": str(words)} for code, words in findings(found)],
    }
