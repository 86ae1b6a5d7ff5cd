"""What an app shows to its signed-in user: their cards, and a long poll for changes to them."""

from typing import Annotated

from fastapi import Header, Query, Response

from signoff.engine.queries import customer_cards, customer_updates
from signoff.engine.queries.customer_cards import Customer
from signoff.server.api import paging, shapes
from signoff.server.api.routing import Asked, Routes, reply
from signoff.server.api.waiting import Wait, attending
from signoff.views.customer import CustomerCard, CustomerUpdates

routes = Routes("Customers")

_APP = ("app",)

Actor = Annotated[str, Query(description="The app's signed-in user.")]
Language = Annotated[str | None, Query(description="A tag such as `zh-CN`. It comes before `Accept-Language`.")]
Accepted = Annotated[str | None, Header(alias="Accept-Language")]
Zone = Annotated[str | None, Query(description="The user's time zone, such as `Asia/Shanghai`. By default, UTC.")]
Task = Annotated[str | None, Query(description="Only this task's.")]


@routes("GET /v1/customer/cards", _APP, shapes.page(CustomerCard))
def list_customer_cards(
    asked: Asked,
    actor: Actor,
    task: Task = None,
    open: Annotated[bool, Query(description="Only those on which something or someone still has to act.")] = False,
    language: Language = None,
    accepted: Accepted = None,
    zone: Zone = None,
    cursor: paging.Cursor = None,
    limit: paging.Limit = paging.USUAL,
) -> Response:
    """List a customer's requests and questions as cards, newest first."""
    customer = Customer.of(asked.caller, actor, language, accepted, zone=zone, task=task)
    cards, last = customer_cards.page(asked.core, customer, open=open, cursor=cursor, size=limit)
    return paging.page(cards, last, lambda card: customer_cards.place(card.id), lambda card: card)


@routes("GET /v1/customer/cards/{card}", _APP, CustomerCard)
def get_customer_card(
    card: str,
    asked: Asked,
    actor: Actor,
    full: Annotated[bool, Query(description="Leave nothing out, however long.")] = False,
    language: Language = None,
    accepted: Accepted = None,
    zone: Zone = None,
) -> Response:
    """Read a request or a question as the customer does.

    `card` is the id of the action or the question. Another customer's is not found.
    """
    customer = Customer.of(asked.caller, actor, language, accepted, zone=zone)
    return reply(customer_cards.one(asked.core, customer, card, full=full))


@routes("GET /v1/customer/updates", _APP, CustomerUpdates)
async def get_customer_updates(
    asked: Asked,
    actor: Actor,
    task: Task = None,
    cursor: Annotated[str | None, Query(description="The `cursor` of the answer before.")] = None,
    wait: Wait = None,
    language: Language = None,
    accepted: Accepted = None,
    zone: Zone = None,
) -> Response:
    """Get a customer's new and changed cards, or wait for some.

    With no `cursor`, it gives the open cards at once. A card may come twice, and none is skipped.
    """
    async with attending(asked, wait) as io:
        customer = await io.store(Customer.of, asked.caller, actor, language, accepted, zone=zone, task=task)
        found = await customer_updates.wait(asked.core, io, customer, cursor, io.timeout)
        return await io.answer(CustomerUpdates, found, over=bool(found.cards or found.tasks or not cursor))
