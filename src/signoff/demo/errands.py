"""What the agent is working on when the inbox opens. Here the reader plays the people."""

from collections.abc import Callable

from signoff.demo.agent import Errand, Job, Waiting
from signoff.demo.stories import orders_of, refunds_on
from signoff.demo.tools import ACTOR

#: Besides those of the stories. Each seat has a second person, since whoever edits at L3 gives up their vote.
MORE_PEOPLE = {ACTOR: set(), "dan": {"on_call", "supervisor"}, "ada": {"admin", "approver"}}

Script = Callable[[Job], Waiting[bool]]

ERRANDS: list[Errand] = []


def errand(task_id: str, goal: str, person: str, hint: str) -> Callable[[Script], None]:
    return lambda script: ERRANDS.append(Errand(task_id, goal, person, hint, script))


def _refund(job: Job, order_id: str, note: str) -> Waiting[bool]:
    args = {"order_id": order_id, "amount": job.shop.order(order_id)["paid"]}
    action = yield from job.see_through(job.call("refund", args, note))
    job.tell.shop(refunds_on(job.shop, action.args["order_id"]))
    return action.state == "succeeded"


@errand("ticket-5102", "Refund Priya Nair's lost parcel", "bob", "Approve a large refund. It then needs sue as well.")
def large_refund(job: Job) -> Waiting[bool]:
    return _refund(job, "A1201", "The courier confirmed the loss this morning.")


@errand("ticket-5103", "Refund Jonas Berg's return", "bob", "Edit the amount of a small refund.")
def small_refund(job: Job) -> Waiting[bool]:
    return _refund(job, "A1202", "The warehouse has the parcel.")


@errand("ticket-5104", "Refund Yuki Sato's filters", "bob", "Ask for more evidence, or decide several at once.")
def another_small_refund(job: Job) -> Waiting[bool]:
    return _refund(job, "A1203", "We sent size 2, and the order says size 4.")


@errand("coffee-week", "Start the sale on coffee beans", "bob", "Find the odd one out in a large sale, and reject it.")
def sale(job: Job) -> Waiting[bool]:
    args = {"shelf": "coffee", "percent": 25, "leave_out": []}
    action = yield from job.see_through(job.call("start_sale", args, "Everything on this shelf is beans."))
    if action.state == "rejected":
        odd = [product["id"] for product in job.shop.products("coffee") if not product["id"].startswith("beans")]
        job.tell.step("agent", f"looks at the shelf again, and leaves out {' and '.join(odd)}.")
        action = yield from job.see_through(job.call("start_sale", {**args, "leave_out": odd}))
    *beans, machine = (product["price"] for product in job.shop.products("coffee"))
    low, high = (end(beans, key=float) for end in (min, max))
    job.tell.shop(f"Coffee shelf: {len(beans):,} bags of beans at {low} to {high}, the lever machine at {machine}")
    return action.state == "succeeded"


@errand("help-pages", "Announce faster refunds", "bob", "Read a diff that changes more than the model says.")
def page(job: Job) -> Waiting[bool]:
    asked_for = job.shop.page("returns")["text"].replace("five working days", "two working days")
    args = {"page": "returns", "text": asked_for.replace("We pay for", "You pay for")}
    action = yield from job.see_through(job.call("publish_page", args, "Only the refund time changes."))
    if action.state == "rejected":
        job.tell.step("agent", "takes out the change that nobody asked for.")
        action = yield from job.see_through(job.call("publish_page", {**args, "text": asked_for}))
    job.tell.shop(job.shop.page("returns")["text"])
    return action.state == "succeeded"


@errand("ticket-5110", "Cancel Omar Haddad's order", ACTOR, "Answer a question, then confirm what follows from it.")
def question(job: Job) -> Waiting[bool]:
    action = yield from job.see_through(job.call("cancel_order", {"order": "Omar Haddad"}))
    job.tell.shop(orders_of(job.shop, "Omar Haddad"))
    return action.state == "succeeded"


@errand("ticket-5115", "Settle Grace Liu's late return", "sue", "Conclude an escalation, or adopt a candidate.")
def escalation(job: Job) -> Waiting[bool]:
    order = job.shop.order("A1206")
    raised = job.task.escalate(
        "Grace Liu wants to return a teapot four days after the return period ended. I may not make exceptions.",
        category="authority",
        evidence={"delivery": order["delivery"], "paid": f"{order['paid']} CNY", "return period": "30 days"},
        candidates=[{"tool": "refund", "args": {"order_id": "A1206", "amount": n}} for n in (order["paid"], "90.00")],
    )
    ended = yield from job.hear(raised)
    if ended.adopted_id:
        yield from job.follow(job.gate.action(ended.adopted_id))
    job.tell.shop(refunds_on(job.shop, "A1206"))
    return ended.state == "answered"


@errand(
    "ticket-5121", "Collect Sam Adeyemi's return", "olga", "Settle an unknown outcome. The courier has the booking."
)
def recovery(job: Job) -> Waiting[bool]:
    action = job.call("book_pickup", {"order_id": "A1207"})
    action = job.gate.approve(action.id, by=ACTOR, plan_hash=action.plan_hash or "")
    job.shop.lose_next_reply = True
    action = action.wait(0)
    job.gate.tick()
    action = yield from job.see_through(action)
    job.tell.shop(f"Couriers booked for A1207: {len(job.shop.pickups('A1207'))}.")
    return action.state == "succeeded"


@errand("ticket-5126", "Return a charge made in error", "sue", "Review dan's use of break-glass.")
def break_glass(job: Job) -> Waiting[bool]:
    action = job.call("refund", {"order_id": "A1208", "amount": "5400.00"}, "The hotel was charged by mistake.")
    reason = "The charge has blocked the hotel's card, and no approver answers the phone."
    action = job.gate.break_glass(action.id, by="dan", plan_hash=action.plan_hash or "", reason=reason)
    action = yield from job.follow(action)
    while any(review.action.id == action.id for review in job.gate.reviews()):
        yield
    job.tell.meanwhile("The use of break-glass has been reviewed.")
    return action.state == "succeeded"


@errand("ticket-5130", "Speed up Nora Weiss's order", "olga", "Take over a task that is going wrong, and hand it back.")
def takeover(job: Job) -> Waiting[bool]:
    action = yield from job.follow(job.call("cancel_order", {"order": "A1209"}, "A cancelled order cannot be late."))
    if action.state == "cancelled":
        job.tell.step("agent", "drops the cancellation, and offers a small refund for the delay.")
        action = yield from job.see_through(job.call("refund", {"order_id": "A1209", "amount": "20.00"}))
        job.tell.shop(refunds_on(job.shop, "A1209"))
    job.tell.shop(orders_of(job.shop, "Nora Weiss"))
    return action.state == "succeeded"
