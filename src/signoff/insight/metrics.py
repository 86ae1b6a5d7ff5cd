"""The measures and the queues, for Prometheus. All are gauges from the database, so every server agrees."""

from __future__ import annotations

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from signoff.engine.maintenance import worker
from signoff.engine.transaction.context import Core
from signoff.insight.measures import DAY, measure
from signoff.model.records import Setting
from signoff.store import history, notices

#: Agents can make up tools' names. The busiest get a label, and the rest share one.
MOST_TOOLS = 50
_MEASURES = {
    "calls": ("calls", "Calls proposed"),
    "interruptions": ("interruptions", "Requests that waited for a person"),
    "votes": ("approvals", "Votes to approve"),
    "observed": ("observed_calls", "Calls that observe mode let through"),
    "interruptions_per_task": ("interruptions_per_task", "Interruptions for each task"),
    "wait_p50": ("wait_median_seconds", "The median wait for a decision"),
    "wait_p95": ("wait_p95_seconds", "The 95th percentile of the wait for a decision"),
    "timeout_rate": ("timeout_ratio", "The share of requests that ran out undecided"),
    "hasty_approval_rate": ("hasty_approval_ratio", "The share of approvals given within 3 seconds of first sight"),
    "rollback_rate": ("rollback_ratio", "The share of approved requests that were undone"),
    "recheck_failure_rate": ("recheck_failure_ratio", "The share of approved requests that failed the re-check"),
}


def _measures(core: Core, tenant: str) -> Iterator[GaugeMetricFamily]:
    found = measure(core, tenant, DAY, MOST_TOOLS)
    rows = [(key, tally.data()) for key, tally in sorted(found.by_tool.items())]
    for name, (metric, words) in _MEASURES.items():
        family = GaugeMetricFamily(f"signoff_{metric}", f"{words}, over the last 24 hours.", labels=["tool", "tier"])
        for key, data in rows:
            if data[name] is not None:
                family.add_metric(key, data[name])
        yield family


def _queues(core: Core, tenant: str) -> Iterator[GaugeMetricFamily]:
    with core.db.read() as session:
        now, open_counts = session.now(), session.all(history.OPEN_COUNTS, tenant=tenant)
        channels, seen = session.all(notices.CHANNELS, tenant=tenant), session.get(Setting, worker.SEEN)
        states = ("planning", "awaiting_approval", "approved", "executing", "outcome_unknown")
        depths = {name: sum(count for state, count, _ in open_counts if state == name) for name in states}
        depths |= {name: session.one(size, tenant=tenant, now=now) or 0 for name, size in history.QUEUE_SIZES.items()}
        depths["deliveries"] = sum(session.one(notices.WAITING, channel_id=row.id) or 0 for row in channels)
    queues = GaugeMetricFamily("signoff_queue_depth", "How much waits in each queue.", labels=["queue"])
    for name, depth in depths.items():
        queues.add_metric([name], depth)
    yield queues
    sent = [at for state, _, at in open_counts if at and state in ("outcome_unknown", "needs_recovery")]
    words = "Since the oldest call with an unknown outcome was sent, or 0."
    yield GaugeMetricFamily("signoff_oldest_unknown_age_seconds", words, now - min(sent, default=now))
    failing = sum(row.problem is not None for row in channels)
    yield GaugeMetricFamily("signoff_failing_channels", "Channels whose latest delivery failed.", failing)
    words = "When a worker was last seen, or 0."
    yield GaugeMetricFamily("signoff_worker_seen_timestamp_seconds", words, float(seen.value) if seen else 0)


def exposition(core: Core, tenant: str) -> bytes:
    collector: Any = SimpleNamespace(collect=lambda: [*_measures(core, tenant), *_queues(core, tenant)])
    return generate_latest(collector)
