"""A control that names something wrongly is refused."""

import pytest

from tests.support import EMAIL, activate, refused


@pytest.fixture
def mailer(gate, shop):
    @gate.tool(effects={"external"})
    def send_email(to: str, cc: str = "") -> None:
        """Send an email."""

    task = gate.task("t", actor="alice", agent="bot")
    task.call("lookup", {"order_id": "A1"})
    return task


@pytest.mark.parametrize("name", ["send-email", "sendEmail", "send email", "send_emails", "send-*"])
def test_a_freeze_of_a_misspelt_tool_is_refused(open_gate, mailer, name):
    assert mailer.call(name, {}).code == "unknown_tool"
    elsewhere = open_gate()
    with refused("unknown_tool", "Did you mean 'send_email'"):
        elsewhere.freeze(by="olga", reason="Incident", tool=name)
    assert elsewhere.freezes() == []


@pytest.mark.parametrize("name", ["send_email", "Send_Email", " send_email ", "send_*"])
def test_a_tool_that_was_never_called_is_frozen_without_its_program(open_gate, mailer, name):
    open_gate().freeze(by="olga", reason="Incident", tool=name)
    assert mailer.call("send_email", {"to": "li"}).code == "frozen"


def test_a_worker_makes_its_tools_known_before_any_call(gate, shop, open_gate):
    with gate.worker():
        assert open_gate().freeze(by="olga", reason="Incident", tool="refund").tool == "refund"


def test_a_hosted_tool_is_known_from_the_policy(open_gate, gate):
    activate(open_gate(), {"tools": {"notes.write": {"effects": ["reversible"]}}})
    assert gate.freeze(by="olga", reason="Incident", tool="notes.*").tool == "notes.*"


def test_an_agent_is_known_from_its_work_or_its_token(gate, mailer):
    with refused("unknown_agent", "Did you mean 'bot'"):
        gate.freeze(by="olga", reason="It loops", agent="bott")
    with refused("not_eligible"):
        gate.freeze(by="bob", reason="It loops", agent="bott")
    gate.tokens.create(agent="new")
    gate.freeze(by="olga", reason="Not yet", agent="new")
    gate.freeze(by="olga", reason="It loops", agent="BOT ")
    assert mailer.call("email", EMAIL).code == "frozen"
    with refused("not_frozen", "In force: agent=new, agent=BOT"):
        gate.unfreeze(by="olga", agent="bott")


def test_what_is_unseen_can_be_frozen_on_purpose(gate, mailer):
    gate.freeze(by="olga", reason="Not released", agent="bot2", unseen=True)
    assert gate.task("u", actor="alice", agent="bot2").call("email", EMAIL).code == "frozen"


def test_a_freeze_in_a_misspelt_tenant_is_refused(gate, shop):
    gate.task("t", actor="alice", tenant="acme").call("email", EMAIL)
    gate.people.add("olga", {"operator"}, tenant="acme")
    gate.people.add("olga", {"operator"}, tenant="ACME")
    for name in ("acmee", "ACME"):
        with refused("unknown_tenant", "Did you mean 'acme'"):
            gate.freeze(by="olga", reason="Incident", tenant=name)
    assert gate.freeze(by="olga", reason="Incident", tenant="acme").tenant == "acme"


def test_a_grant_names_a_tool_and_arguments_that_exist(open_gate, mailer):
    elsewhere = open_gate()
    elsewhere.policies.activate({"grants": [{"name": "all", "tools": ["*"]}]}, by="root")
    mailer.call("send_email", {"to": "li"})
    for task in (mailer, elsewhere.task("t")):
        for name in ("Send_Email", "send-email", "send_*"):
            with refused("unknown_tool", "Did you mean 'send_email'"):
                task.grant(name, by="bob", when="true", lasting="1h", uses=1)
        with refused("invalid_grant", "Did you mean 'cc'"):
            task.grant("send_email", by="bob", when="!has(args.ccc)", lasting="1h", uses=1)


def test_a_token_is_not_limited_to_a_misspelt_tool(gate, mailer):
    for name in ("send-email", "Send_Email", "send_emial", "Send*"):
        with refused("unknown_tool", "Did you mean 'send_email'"):
            gate.tokens.create(agent="bot", tools=["lookup", name])
    assert gate.tokens.create(agent="bot", tools=["notes.*", "send_*"]).tools == ("notes.*", "send_*")
    assert gate.tokens.create(agent="bot", tools=["send_emails"], unseen=True).tools == ("send_emails",)


def test_a_channel_or_a_token_is_not_made_in_a_respelt_tenant(gate):
    with refused("unknown_tenant", "Did you mean 'default'"):
        gate.tokens.create(agent="bot", tenant="Default")
    with refused("unknown_tenant", "Did you mean 'default'"):
        gate.channels.add("ops", webhook="http://127.0.0.1:9/", tenant="default ")
    with refused("unknown_role", "approver"):
        gate.channels.add("ops", webhook="http://127.0.0.1:9/", roles=["aprover"])
