import json
from decimal import Decimal

import pytest

from signoff import Preview, Target, Tool
from signoff.model import bounds
from tests.support import EMAIL, REFUND, activate, approve, outbox, refused


def test_a_call_submitted_five_times_is_one_request_one_notice_and_one_effect(gate, shop, task):
    before = [task.call("refund", args, key="k") for args in (REFUND, json.dumps(REFUND), REFUND | {"amount": 128})]
    assert [event.kind for event in outbox(gate)] == ["action.awaiting_approval"]
    approve(gate, before[0])
    assert shop.effects == []
    after = [task.call("refund", REFUND, key="k") for _ in range(2)]
    assert {action.id for action in before + after + gate.actions()} == {before[0].id}
    assert [action.result for action in after] == [{"refunded": "128.00"}] * 2
    assert len(shop.effects) == 1


def test_a_key_names_one_call_in_one_task(gate, shop, task):
    first = task.call("tag", {"order_id": "A1"}, key="k")
    for tool, args in [("tag", {"order_id": "A2"}), ("lookup", {"order_id": "A1"}), ("tag", "{")]:
        with refused("key_conflict", first.id):
            task.call(tool, args, key="k")
    for other in (gate.task("ticket-2", "alice"), gate.task(task.id, "alice", tenant="acme")):
        assert other.call("tag", {"order_id": "A2"}, key="k").id != first.id
    assert len(shop.effects) == 3


def test_a_caller_that_comes_back_hours_later_attaches_and_gets_one_result(gate, open_gate, shop, task, clock):
    activate(open_gate(), {"tiers": {"L2": {"decide_within": "4h"}}})
    asked = task.call("email", EMAIL, key="k").wait(0)
    clock.advance("3h")
    approve(gate, asked)
    gate.tick()
    back = open_gate().task(task.id).call("email", EMAIL, key="k")
    assert (back.id, back.result, len(shop.effects)) == (asked.id, "sent", 1)


def test_a_call_without_a_key_is_the_same_until_its_outcome_was_returned_once(gate, shop, task):
    first = task.call("email", EMAIL)
    assert task.call("email", EMAIL).id == first.id
    approve(gate, first)
    gate.tick()
    assert task.call("email", EMAIL).result == "sent"
    again = task.call("email", EMAIL)
    assert (again.state, len(shop.effects)) == ("awaiting_approval", 1)
    assert "already done" in again.warnings[0]


def test_a_read_without_a_key_reads_again_and_one_with_a_key_replays(shop, task):
    def versions():
        return [task.call("lookup", {"order_id": "A1"}, key=key).result["version"] for key in (None, "k")]

    assert versions() == [1, 1]
    shop.versions["A1"] = 2
    assert versions() == [2, 1]


def test_arguments_that_are_no_json_object_never_count_as_empty(gate, task):
    ran = []
    gate.tool(lambda everything=True: ran.append(everything), name="wipe", effects="reversible")
    broken = ["", " ", "{", "null", "[]", '"{}"', "1", "{} x", '{"everything": NaN}', b"\xff{}", None, [], 0]
    for args in [*broken, '{"everything": false, "everything": true}', '{"everything": "\\ud800"}']:
        action = task.call("wipe", args)
        assert (action.state, action.code) == ("denied", "invalid_arguments"), args
    assert ran == []


def test_an_unknown_tool_is_denied_with_the_likely_name(shop, task):
    assert "Did you mean 'refund'?" in task.call("refnud", REFUND).message
    for name in ("", None, "a\0b", "\ud800", "x" * 10_000):
        assert task.call(name, {}).code == "unknown_tool"


@pytest.mark.parametrize(
    "preview", [lambda: 1 / 0, lambda: "Fine", lambda: Preview("Two", targets=[Target("a", 1)] * 2)]
)
def test_a_preview_that_fails_denies_the_call_and_leaves_its_key_free(gate, task, preview):
    tool = gate.tool(lambda: "ran", name="act", effects="reversible")
    tool.preview(preview)
    assert task.call("act", {}, key="k").code == "preview_failed"
    tool.preview(lambda: Preview("Act"))
    assert task.call("act", {}, key="k").result == "ran"


def test_the_tool_gets_hidden_characters_and_markup_as_they_were_given(gate, shop, task):
    body = "pay\u202egnp.exe\u200b\x1b[2J\0 <b>你好</b> e\u0301 {x} %s\r\n" + " " * 200
    action = approve(gate, task.call("email", {"to": "li", "body": body}, note=body)).wait(0)
    assert action.args["body"] == body
    assert shop.effects == [("email", "li", body)]


def test_long_numbers_keep_their_digits_from_the_model_through_an_edit_to_the_result(gate, open_gate, task):
    @gate.tool(effects="external")
    def move(account: int, amount: Decimal, rate: float, extra: dict):
        return [account, amount, rate, extra]

    big, rate = 2**64 + 1, 1.2345678901234567e20
    text = f'{{"account": {big}, "amount": 12345678901234567.89, "rate": {rate}, "extra": {{"$int": {big}}}}}'
    first = task.call("move", text, key="k")
    open_gate().edit(first.id, by="bob", args=first.args | {"account": big + 2})
    action = approve(gate, task.call("move", text, key="k")).wait(0)
    assert action.result == [big + 2, "12345678901234567.89", rate, {"$int": big}]
    assert str(big + 2) in action.message


def test_ten_thousand_targets_and_a_megabyte_work_and_more_than_the_limits_is_refused(gate, task):
    schema = {"properties": {"body": {}, "count": {"default": 0}}}
    tool = gate.add(Tool("send", schema, lambda args, run: [len(args["body"]), len(run.targets)], effects="external"))
    tool.preview(lambda args: Preview("Send", targets=[Target("user", n) for n in range(args["count"])]))
    action = approve(gate, task.call("send", {"body": "x" * 2**20, "count": 10_000})).wait(0)
    assert action.result == [2**20, 10_000]
    assert task.call("send", f'{{"body": {"[" * (bounds.NESTING - 1)}{"]" * (bounds.NESTING - 1)}}}').code is None
    for args in (
        {"count": bounds.TARGETS + 1},
        {"body": "x" * bounds.ARGUMENT_BYTES},
        {"body": "字" * (bounds.ARGUMENT_BYTES // 2)},
        f'{{"body": {"[" * bounds.NESTING}{"]" * bounds.NESTING}}}',
        "[" * 100_000,
    ):
        assert task.call("send", args).code == "too_large"


def test_a_task_belongs_to_one_actor(gate, open_gate, shop, task):
    early = open_gate().task(task.id, "mallory")
    task.call("email", EMAIL, key="k")
    with refused("actor_mismatch"):
        open_gate().task(task.id, "mallory")
    for key in ("k", "other"):
        with refused("actor_mismatch"):
            early.call("email", EMAIL, key=key)
    with refused("not_found", "actor="):
        gate.task("unheard-of")


def test_names_that_cannot_be_stored_are_refused(gate, task):
    for name in ("", " ", "a\0", "a\nb", "x" * 257, 7):
        with refused("invalid_name"):
            gate.task(name, "alice")
        with refused("invalid_name"):
            task.call("email", EMAIL, key=name)
        with refused("not_found"):
            gate.action(name)


def test_actions_are_listed_by_task_and_state(gate, shop, task):
    done, waiting = task.call("tag", {"order_id": "A1"}), task.call("email", EMAIL)
    other = gate.task("ticket-2", "alice").call("refund", REFUND)
    assert [action.id for action in gate.actions(task=task)] == [done.id, waiting.id]
    assert [action.id for action in gate.actions(state="awaiting_approval")] == [waiting.id, other.id]
    with refused("invalid_state", "Did you mean 'approved'"):
        gate.actions(state="aproved")
