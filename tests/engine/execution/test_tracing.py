"""Spans and logs carry ids, and nothing that a call said."""

import logging

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from signoff import Client
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL, REFUND, Shop, approve

pytestmark = sqlite_only


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return lambda name="": [span for span in exporter.get_finished_spans() if span.name.startswith(name)]


def test_the_spans_after_the_pause_are_linked_to_the_call(gate, task, shop, open_gate, spans):
    with trace.get_tracer("agent").start_as_current_span("turn") as turn:
        action = task.call("refund", REFUND)
    worker = open_gate()
    Shop(worker).fail_after.append(ConnectionError("card 4242 was declined"))
    approve(worker, action)
    worker.tick()

    [call], [execute] = spans("signoff.call"), spans("signoff.execute")
    assert call.parent == turn.get_span_context()
    later = [span for span in spans("signoff.") if span is not call]
    assert len(later) >= 3
    for span in later:
        assert [link.context.span_id for link in span.links] == [call.context.span_id]
        assert span.attributes["signoff.action.id"] == action.id
    assert execute.context.trace_id != call.context.trace_id
    assert execute.attributes["signoff.state"] == "outcome_unknown"
    assert not any(word in span.to_json() for span in spans() for word in ("128.00", "card 4242"))


def test_a_client_carries_its_trace_to_the_server(gate, shop, spans):
    with (
        Served(gate) as served,
        Client(served.url, gate.tokens.create(agent="bot").secret) as client,
        trace.get_tracer("agent").start_as_current_span("turn") as turn,
    ):
        client.task("ticket-1", actor="alice").call("email", EMAIL)
    assert [span.context.trace_id for span in spans("signoff.call")] == [turn.get_span_context().trace_id]


def test_each_event_is_logged_with_its_ids_and_none_of_its_words(gate, task, shop, caplog):
    with caplog.at_level(logging.INFO, "signoff"):
        action = task.call("email", EMAIL)
        gate.reject(action.id, by="bob", reason="Li has moved.")
    assert all(word in caplog.records[-1].getMessage() for word in ("action.rejected", action.id, "ticket-1"))
    assert not any(word in repr(list(map(vars, caplog.records))) for word in ("li@example.com", "Li has moved"))
