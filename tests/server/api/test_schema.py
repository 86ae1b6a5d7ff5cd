"""Schemathesis makes requests from the OpenAPI document. None may get a 500, or an answer that it does not describe."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from signoff.server import api
from tests.marks import postgres_only
from tests.support import EMAIL

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
MODES = [schemathesis.GenerationMode.POSITIVE, schemathesis.GenerationMode.NEGATIVE]


@postgres_only  # It refuses more values than SQLite does.
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::hypothesis.errors.HypothesisWarning")
def test_no_request_gets_a_server_error(served, gate, shop, request):
    gate.people.add("ada", ["approver", "supervisor", "operator", "auditor", "admin"])
    gate.people.add("someone")
    tokens = {kind: gate.tokens.create(**{kind: name}).secret for kind, name in [("agent", "bot"), ("person", "ada")]}
    kinds = {route.operation_id: route.kinds for route in api.application().routes}
    schema, sent = schemathesis.openapi.from_dict(served.http().get("/openapi.json").json()), []

    for number, found in enumerate(schema.get_all_operations()):
        operation, task = found.ok(), gate.task(f"task-{number}", actor="alice")
        real = {"task": task.id, "action": task.call("email", EMAIL).id, "person": "someone"}
        real["question"] = task.escalate("Help", candidates=[{"tool": "email", "args": EMAIL}]).id
        token = tokens["agent" if "agent" in kinds.get(operation.definition.raw["operationId"], ()) else "person"]

        def attempt(case, real=real, token=token):
            # Mostly real ids, or nothing would get past the 404. And nothing waits.
            if len(sent) % 4 and case.path_parameters:
                case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
            case.query = {name: value for name, value in (case.query or {}).items() if name != "wait"}
            if case.path.endswith(("/v1/events", "/stream")):
                case.query["lasting"] = 0
            if "channel" in (case.path_parameters or {}):  # So that nothing is sent to an address that was made up.
                case.path_parameters["channel"] = "none"
            headers = {"Authorization": f"Bearer {token}"}
            sent.append(case.call_and_validate(base_url=served.url, headers=headers, checks=CHECKS).status_code)

        for mode in MODES:
            if mode.is_positive or operation.body:
                examples = request.config.getoption("--examples")
                quick = settings(
                    max_examples=examples,
                    derandomize=True,
                    deadline=None,
                    database=None,
                    phases=[Phase.generate],
                    suppress_health_check=list(HealthCheck),
                )
                quick(given(case=operation.as_strategy(generation_mode=mode))(lambda case: attempt(case)))()
    assert {200, 404, 409, 422} <= set(sent)
