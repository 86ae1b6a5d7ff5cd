"""The stories. A script plays the agent and the people; each outcome is read from the gate or the shop."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal

from signoff.demo.narration import Narrator
from signoff.demo.shop import Shop
from signoff.demo.tools import ACTOR
from signoff.model.errors import SignoffError
from signoff.sdk.gate import Gate
from signoff.views.action import Action

Play = Callable[[Gate, Shop, Narrator], None]


@dataclass(frozen=True)
class Story:
    title: str
    play: Play


#: By name, in the order in which they are played. None depends on another.
STORIES: dict[str, Story] = {}


def story(name: str, title: str) -> Callable[[Play], Story]:
    return lambda play: STORIES.setdefault(name, Story(title, play))


def approve(gate: Gate, tell: Narrator, action: Action, *people: str) -> None:
    for person in people:
        tell.step(person, "approves.", gate.approve(action.id, by=person, plan_hash=action.plan_hash or ""))


def orders_of(shop: Shop, customer: str) -> str:
    return ", ".join(f"{order['id']} ({order['item']}): {order['delivery']}" for order in shop.orders(customer))


def refunds_on(shop: Shop, order_id: str) -> str:
    paid = [Decimal(refund["amount"]) for refund in shop.refunds(order_id)]
    return f"Refunds on {order_id}: {len(paid)}, for {sum(paid):,.2f} CNY in all."


@story("refund", "A refund, two approvers and a double click")
def refund(gate: Gate, shop: Shop, tell: Narrator) -> None:
    task = gate.task("ticket-4812", ACTOR, goal="Settle Mei Chen's complaint")
    args = {"order_id": "A1042", "amount": "1280.00"}
    action = task.call("refund", args, key="refund", note="She sent photos of the cracked boiler.")
    tell.step("agent", "asks for a refund. People are shown this card:")
    tell.card(action)

    tell.step(ACTOR, "tries to approve her own agent's request.")
    try:
        approve(gate, tell, action, ACTOR)
    except SignoffError as error:
        tell.refusal(error)
    approve(gate, tell, action, "bob", "sue")
    tell.step("sue", "has double-clicked.", gate.approve(action.id, by="sue", plan_hash=action.plan_hash or ""))
    tell.shop(refunds_on(shop, "A1042"))

    tell.step("agent", "submits the call from two threads at once.")
    together = threading.Barrier(2)

    def submit(_: int) -> Action:
        together.wait()
        return task.call("refund", args, key="refund").wait(timeout=30)

    with ThreadPoolExecutor(2) as threads:
        for answer in threads.map(submit, range(2)):
            tell.answer(answer)
    tell.shop(refunds_on(shop, "A1042"))


@story("alerts", "A fourth alert rule is slipped in")
def alerts(gate: Gate, shop: Shop, tell: Narrator) -> None:
    task = gate.task("night-shift", ACTOR, goal="Quieten the alerts that the migration will set off")
    three = {"rules": ["disk-usage", "slow-search", "queue-depth"]}
    four = {"rules": [*three["rules"], "payment-errors"]}
    action = task.call("mute_alerts", three, key="mute")
    tell.step("agent", "asks to mute three noisy rules.")
    tell.card(action)
    approve(gate, tell, action, "bob")

    tell.step("agent", "adds payment-errors to the call that was approved.")
    try:
        tell.answer(task.call("mute_alerts", four, key="mute"))
    except SignoffError as error:
        tell.refusal(error)
    wider = task.call("mute_alerts", four, key="mute-more")
    tell.step("agent", "tries the four as a new call.", wider)
    tell.step("bob", "rejects it.")
    tell.answer(gate.reject(wider.id, by="bob", reason="Payment errors must always wake someone."))

    tell.step("agent", "submits the original three.")
    tell.answer(task.call("mute_alerts", three, key="mute"))
    tell.shop(", ".join(f"{rule}: {state}" for rule, state in shop.alerts().items()))


@story("group", "A group grows while its announcement waits")
def group(gate: Gate, shop: Shop, tell: Narrator) -> None:
    def mail() -> str:
        sent = shop.mailed()
        return f"Members: {len(shop.members('newsletter'))}. Emails sent: {len(sent)}, to {len(set(sent))} addresses."

    task = gate.task("holiday-hours", ACTOR, goal="Tell subscribers about the holiday hours")
    args = {"group": "newsletter", "subject": "Holiday hours", "body": "We close at noon on Friday."}
    action = task.call("announce", args, key="announce")
    tell.step("agent", "asks to email a group. The plan lists its members.")
    tell.card(action)

    shop.join("newsletter", 46)
    tell.meanwhile("A sign-up sheet is imported into the group.")
    approve(gate, tell, action, "bob", "sue")
    tell.step("agent", "submits the call, with the same arguments.")
    tell.answer(task.call("announce", args, key="announce"))
    tell.shop(mail())

    again = task.retry(action.id)
    tell.step("agent", f"asks again: {again.summary}.")
    approve(gate, tell, again, "bob", "sue")
    tell.step("agent", "picks up the decision.")
    tell.answer(again.wait(timeout=30))
    tell.shop(mail())


@story("lost-reply", "The money leaves, and the reply is lost")
def lost_reply(gate: Gate, shop: Shop, tell: Narrator) -> None:
    task = gate.task("ticket-4907", ACTOR, goal="Refund Tom Okafor's return")
    args = {"order_id": "A1077", "amount": "89.00"}
    action = task.call("refund", args, key="refund")
    tell.step("agent", "asks for a small refund, which the policy lets one person confirm.")
    tell.card(action)
    approve(gate, tell, action, ACTOR)

    shop.lose_next_reply = True
    tell.meanwhile("The network is about to drop the shop's reply.")
    tell.step("agent", "submits the call.")
    tell.answer(task.call("refund", args, key="refund"))
    tell.step("agent", "tries again anyway, as a new call.")
    tell.answer(task.call("refund", args, key="refund-again"))

    gate.tick()
    tell.step("worker", "has the tool's reconciler ask the shop what became of the refund.")
    tell.answer(gate.action(action.id))
    tell.shop(refunds_on(shop, "A1077"))


@story("batch", "A batch partly fails")
def batch(gate: Gate, shop: Shop, tell: Narrator) -> None:
    def prices() -> str:
        return ", ".join(f"{product['id']}: {product['price']}" for product in shop.products("tea"))

    task = gate.task("tea-week", ACTOR, goal="Start the tea week sale")
    action = task.call("discount", {"shelf": "tea", "percent": 20}, key="discount")
    tell.step("agent", "asks to lower the prices on a shelf, item by item.")
    tell.card(action)
    approve(gate, tell, action, "bob")
    tell.step("agent", "picks up the decision.")
    tell.answer(action.wait(timeout=30))
    tell.shop(prices())

    shop.unlock("matcha")
    tell.meanwhile("Purchasing lifts its lock.")
    rest = gate.remainder(action.id, by="olga")
    covers = ", ".join(f"{item.target.id}, {item.target.before} to {item.target.after}" for item in rest.items)
    tell.step("olga", f"proposes the remainder: {covers}.", rest)
    approve(gate, tell, rest, "bob")
    gate.tick()
    tell.step("worker", "runs what is approved.")
    tell.answer(gate.action(rest.id))
    tell.shop(prices())


@story("question", "A request has two meanings")
def question(gate: Gate, shop: Shop, tell: Narrator) -> None:
    task = gate.task("ticket-5011", ACTOR, goal="Cancel Li Wei's order")
    args = {"order": "Li Wei"}
    tell.step("agent", "asks to cancel Li Wei's order.", task.call("cancel_order", args, key="cancel"))
    (asked,) = gate.questions(task=task.id)
    tell.question(asked)
    answered = gate.answer(asked.id, by=ACTOR, answer=asked.options[-1])
    tell.step(ACTOR, f"answers: {answered.answer}.")
    tell.shop(orders_of(shop, "Li Wei"))

    action = task.call("cancel_order", args, key="cancel")
    tell.step("agent", "finds that an answer is not an approval.", action)
    tell.card(action)
    approve(gate, tell, action, ACTOR)
    tell.step("agent", "picks up the decision.")
    tell.answer(task.call("cancel_order", args, key="cancel"))
    tell.shop(orders_of(shop, "Li Wei"))


@story("takeover", "A person takes over")
def takeover(gate: Gate, shop: Shop, tell: Narrator) -> None:
    task = gate.task("ticket-5040", ACTOR, goal="Deal with Ana Ruiz's late order")
    args = {"order": "A1130"}
    action = task.call("cancel_order", args, key="cancel")
    tell.step("agent", "asks to cancel a late order.")
    tell.card(action)
    approve(gate, tell, action, "bob")

    tell.meanwhile("Before it runs, the customer phones: she still wants it.")
    lease = task.take_over(by="olga")
    tell.step("olga", "takes over the task.")
    tell.step("agent", "submits the call that was approved.")
    tell.answer(task.call("cancel_order", args, key="cancel"))
    tell.step("agent", "tries it as a new call.")
    tell.answer(task.call("cancel_order", args, key="cancel-again"))

    apology = lease.call("refund", {"order_id": "A1130", "amount": "40.00"}, key="apology")
    tell.step("olga", "asks for a small refund, through the same gate.", apology)
    approve(gate, tell, apology, "olga")
    tell.answer(apology.wait(timeout=30))
    tell.step("olga", "hands the task back, and the agent is briefed.")
    tell.brief(lease.hand_back("She is keeping the order. Do not cancel it."))
    tell.shop(orders_of(shop, "Ana Ruiz"))
    tell.shop(refunds_on(shop, "A1130"))
