"""The story of an action, the measures, and the metrics."""

from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.queries import explain, measures
from signoff.insight import metrics, report
from signoff.operations.declaration import PERSON
from signoff.server.api.routing import Asked, Routes, reply

routes = Routes("Insight")


@routes("GET /v1/explain", PERSON, dict[str, Any])
def explain_action(id: str, asked: Asked, full: bool = False) -> Response:
    """Tell what happened, as `signoff explain --json` does.

    `id` is a task, an action, a plan's hash, an idempotency key, a provider's id or a trace. `full` lists all the
    other actions under it, and not only the newest.
    """
    return reply(explain.tell(asked.core, id, asked.caller, full=full).data)


@routes("GET /v1/report", PERSON, dict[str, Any])
def get_report(asked: Asked, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Response:
    """Measure how people and the gate work together, as `signoff report --json` does."""
    return reply(report.data(measures.for_caller(asked.core, asked.caller, days * measures.DAY, parts=True)))


@routes("GET /metrics", PERSON, None, response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(asked: Asked) -> Response:
    """Give the tenant's measures and queues to Prometheus."""
    return Response(metrics.exposition(asked.core, asked.caller), media_type="text/plain; version=0.0.4")
