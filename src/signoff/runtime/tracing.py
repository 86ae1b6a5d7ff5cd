"""OpenTelemetry spans. They cost nothing, and the API is not even imported, until the application has loaded it.

A span has ids and states, and never an argument, a result or an exception's text.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from signoff.model.records import ActionRow

_OFF = nullcontext()


def _is_on() -> bool:
    return "opentelemetry.trace" in sys.modules


def current() -> tuple[str | None, str | None]:
    """The id of the current trace, and the `traceparent` of its span."""
    if not _is_on():
        return None, None
    from opentelemetry import trace

    found = trace.get_current_span().get_span_context()
    id = f"{found.trace_id:032x}"
    return (id, f"00-{id}-{found.span_id:016x}-{found.trace_flags:02x}") if found.is_valid else (None, None)


def _context(traceparent: str) -> Any:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator().extract({"traceparent": traceparent})


def span(name: str, about: ActionRow | None = None) -> AbstractContextManager[object]:
    """A span about an action is linked to the one that proposed it, even in another process."""
    return _span(name, about) if _is_on() else _OFF


@contextmanager
def _span(name: str, about: ActionRow | None) -> Iterator[None]:
    from opentelemetry import trace

    tracer = trace.get_tracer("signoff")
    with tracer.start_as_current_span(f"signoff.{name}", record_exception=False, set_status_on_exception=False) as made:
        try:
            if about:
                link(about)
            yield
        except Exception as error:
            made.set_status(trace.StatusCode.ERROR, getattr(error, "code", type(error).__name__))
            raise


def link(row: ActionRow) -> None:
    if _is_on() and row.traceparent:
        from opentelemetry import trace

        trace.get_current_span().add_link(trace.get_current_span(_context(row.traceparent)).get_span_context())
    note(row)


def note(row: ActionRow) -> None:
    if _is_on():
        from opentelemetry import trace

        facts = {"action.id": row.id, "task.id": row.task_id, "tenant": row.tenant, "tool": row.tool, "tier": row.tier}
        facts |= {"state": row.state, "code": row.code, "plan_hash": row.plan_hash}
        trace.get_current_span().set_attributes({f"signoff.{name}": value for name, value in facts.items() if value})


@contextmanager
def continuing(headers: Mapping[str, str]) -> Iterator[None]:
    """Continue the trace that a request's `traceparent` header names."""
    if not (given := headers.get("traceparent")):
        yield
        return
    from opentelemetry import context

    token = context.attach(_context(given))
    try:
        yield
    finally:
        context.detach(token)
