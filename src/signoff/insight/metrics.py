"""The measures and the queues, for Prometheus. All are gauges from the database, so every server agrees."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from signoff.engine.queries import Core, measures
from signoff.views.caller import Caller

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


def _measures(found: measures.Measured) -> Iterator[GaugeMetricFamily]:
    rows = [(key, tally.data()) for key, tally in sorted(found.by_tool.items())]
    for name, (metric, words) in _MEASURES.items():
        family = GaugeMetricFamily(f"signoff_{metric}", f"{words}, over the last 24 hours.", labels=["tool", "tier"])
        for key, data in rows:
            if data[name] is not None:
                family.add_metric(key, data[name])
        yield family


def _queues(backlog: measures.Backlog) -> Iterator[GaugeMetricFamily]:
    queues = GaugeMetricFamily("signoff_queue_depth", "How much waits in each queue.", labels=["queue"])
    for name, depth in backlog.depths.items():
        queues.add_metric([name], depth)
    yield queues
    words = "Since the oldest call with an unknown outcome was sent, or 0."
    yield GaugeMetricFamily("signoff_oldest_unknown_age_seconds", words, backlog.oldest_unknown_age)
    words = "Channels whose latest delivery to some address failed."
    yield GaugeMetricFamily("signoff_failing_channels", words, backlog.failing_channels)
    words = "People whose latest delivery on some channel failed."
    yield GaugeMetricFamily("signoff_unreached_people", words, backlog.unreached_people)
    words = "When a worker was last seen, or 0."
    yield GaugeMetricFamily("signoff_worker_seen_timestamp_seconds", words, backlog.worker_seen_at)


def exposition(core: Core, caller: Caller) -> bytes:
    backlog, found = measures.backlog(core, caller), measures.for_caller(core, caller, measures.DAY, MOST_TOOLS)
    collector: Any = SimpleNamespace(collect=lambda: [*_measures(found), *_queues(backlog)])
    return generate_latest(collector)
