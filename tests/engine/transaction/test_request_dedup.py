from signoff.runtime.io import BLOCKING, run
from tests.support import EMAIL, approve, refused


def send(task, tool, args, request_id):
    return run(task._backend.call(BLOCKING, task._ref, tool, args, request_id=request_id))


def test_a_keyless_call_sent_again_is_the_same_call_and_a_new_request_is_a_new_one(shop, task):
    first, again = (send(task, "tag", {"order_id": "A1"}, "r1") for _ in range(2))
    assert (again.id, again.state, len(shop.effects)) == (first.id, "succeeded", 1)
    assert send(task, "tag", {"order_id": "A1"}, "r2").id != first.id
    with refused("key_conflict"):
        send(task, "tag", {"order_id": "A2"}, "r1")
    assert len(shop.effects) == 2


def test_every_request_that_met_a_pending_call_finds_it_after_its_outcome_was_returned(gate, shop, task):
    pending = send(task, "email", EMAIL, "r1")
    assert send(task, "email", EMAIL, "r2").id == pending.id
    approve(gate, pending)
    assert {send(task, "email", EMAIL, each).id for each in ("r3", "r3", "r2", "r1")} == {pending.id}
    assert len(shop.effects) == len(gate.actions()) == 1


def test_a_keyless_question_sent_again_keeps_its_answer(gate, task):
    def ask(request_id):
        return run(task._backend.ask(BLOCKING, task._ref, "Why?", request_id=request_id))

    gate.answer(ask("r1").id, by="alice", answer="Because")
    assert [ask(each).answer for each in ("r2", "r2", "r1", "r3")] == ["Because", "Because", "Because", None]
