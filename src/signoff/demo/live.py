"""The end of the demo: a served inbox, with the agent at work behind it."""

import hmac
import secrets
import threading
from contextlib import suppress

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse

from signoff.demo.agent import Agent
from signoff.demo.errands import ERRANDS, MORE_PEOPLE
from signoff.demo.narration import Narrator
from signoff.demo.shop import Shop
from signoff.engine.queries import installation
from signoff.model.errors import SignoffError
from signoff.runtime import signals
from signoff.sdk.gate import Gate
from signoff.server import run
from signoff.server.app import create_app
from signoff.server.auth.links import sign_in_link

#: With no wake-up, the agent looks again, and a signal is noticed, within this many seconds.
_IDLE = 0.5


def fill(gate: Gate, shop: Shop, narrator: Narrator) -> Agent:
    """Start every errand, and take each as far as it goes without a person."""
    for person, roles in MORE_PEOPLE.items():
        gate.people.add(person, roles=roles)
    return Agent(gate, shop, narrator, ERRANDS)


def serve(gate: Gate, shop: Shop, narrator: Narrator, port: int) -> None:
    """Until Ctrl-C, or until the terminal is closed."""
    woken = threading.Event()
    bound, url = run.listen("127.0.0.1", port)
    with bound, signals.caught("SIGINT", "SIGTERM", "SIGHUP") as caught:
        app = create_app(gate, url=url)
        door = _add_door(app, gate, url)
        agent = fill(gate, shop, narrator)
        with run.in_background(app, bound), installation.watch(gate._core, woken.set):
            _invite(gate, narrator, door)
            while not caught:
                woken.wait(_IDLE)
                woken.clear()
                if agent.jobs:
                    agent.step()
                    if not agent.jobs:
                        narrator.say("The agent has nothing left to do. The history stays open until Ctrl-C.")
    narrator.say("The inbox is closed.")


def _add_door(app: FastAPI, gate: Gate, url: str) -> str:
    """A sign-in link works once, and the reader changes people often. This address makes a new one each time."""
    key = secrets.token_urlsafe(12)

    @app.get("/demo/{given}/{person}", include_in_schema=False)
    def enter(given: str, person: str) -> Response:
        if hmac.compare_digest(given.encode(errors="replace"), key.encode()):
            with suppress(SignoffError):  # Not enrolled, or disabled by the reader.
                return RedirectResponse(sign_in_link(gate, url, person), 303)
        return RedirectResponse("/sign-in", 303)

    return f"{url}/demo/{key}"


def _invite(gate: Gate, narrator: Narrator, door: str) -> None:
    order = list(dict.fromkeys(errand.person for errand in ERRANDS))
    people = sorted(gate.people.list(), key=lambda person: [*order, person.id].index(person.id))
    narrator.heading("Your turn")
    narrator.say("The agent is waiting for people. Some things to try:\n")
    for errand in sorted(ERRANDS, key=lambda errand: order.index(errand.person)):
        narrator.step(errand.person, f"{errand.hint} ({errand.task_id})")
    narrator.say("Open a link to be that person, and another to change:\n")
    narrator.links((p.id, f"{door}/{p.id}", ", ".join(sorted(p.roles)) or "the actor") for p in people)
    narrator.say("What the agent makes of your decisions appears below. Ctrl-C ends the demo.")
