"""The story of an action, the measures, and the metrics."""

from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.decisions import first_seen
from signoff.engine.queries import explain, measures
from signoff.insight import metrics, report
from signoff.server.api import bodies
from signoff.server.api.routing import PERSON, PERSON_OR_APP, Asked, Routes, reply

routes = Routes("Insight")


class Sighting(bodies.Body):
    actor: str | None = None


@routes("GET /v1/explain", PERSON, dict[str, Any])
def explain_action(id: str, asked: Asked) -> Response:
    """Tell what happened, as `signoff explain --json` does.

    `id` is a task, an action, a plan's hash, an idempotency key, a provider's id or a trace.
    """
    return reply(explain.tell(asked.core, id, asked.caller).data)


@routes("GET /v1/report", PERSON, dict[str, Any])
def get_report(asked: Asked, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Response:
    """Measure how people and the gate work together, as `signoff report --json` does."""
    return reply(report.data(measures.for_caller(asked.core, asked.caller, days * measures.DAY)))


@routes("POST /v1/actions/{action}/seen", PERSON_OR_APP, None, 204)
def mark_seen(action: str, body: Sighting, asked: Asked) -> Response:
    """Say that a request is on my screen.

    Only the first time counts. It feeds the measure of approvals that come too fast to have been read.
    """
    first_seen.mark(asked.core, action, asked.by(body.actor))
    return Response(status_code=204)


@routes("GET /metrics", PERSON, None, response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(asked: Asked) -> Response:
    """Give the tenant's measures and queues to Prometheus."""
    return Response(metrics.exposition(asked.core, asked.caller), media_type="text/plain; version=0.0.4")
