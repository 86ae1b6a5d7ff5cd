from datetime import date, datetime, time
from decimal import Decimal
from typing import Literal

import pytest
from playwright.sync_api import expect
from pydantic import BaseModel, Field

from tests.marks import sqlite_only
from tests.server.browser import look, press
from tests.support import refused

pytestmark = sqlite_only


class Booking(BaseModel):
    day: date
    arrival: time
    call_at: datetime
    account: int
    guests: int = Field(2, ge=1, le=9)
    budget: Decimal = Field(Decimal("100.50"), gt=0, le=500)
    refundable: bool = True
    room: Literal["single", "double"] = "double"
    meals: list[Literal["breakfast", "lunch", "dinner"]] = ["breakfast"]
    wishes: str | None = Field(None, max_length=5000)


GIVEN = {"day": "2027-03-31", "arrival": "14:30:00", "call_at": "2027-03-30T09:00:00+08:00", "account": 2**70 + 1}


def test_a_form_shows_its_defaults_and_limits_in_real_controls(visit, served, gate, task):
    gate.people.add("alice")
    question = task.ask("Which booking?", form=Booking)
    page = visit(served, "alice", f"/questions/{question.id}", phone=True, timezone_id="Asia/Shanghai")
    field = page.get_by_label
    look(page, "question-form")
    types = [field(name).get_attribute("type") for name in ("Day", "Arrival", "Call at", "Guests")]
    assert types == ["date", "time", "datetime-local", "number"]
    expect(field("Day")).to_have_accessible_description("Required.")
    expect(field("Guests")).to_have_accessible_description("At least 1. At most 9. Default: 2.")
    assert [field(name).input_value() for name in ("Guests", "Budget", "Refundable")] == ["2", "100.50", "true"]
    typed = {"Day": "2027-03-31", "Arrival": "14:30", "Call at": "2027-03-30T09:00", "Account": str(2**70 + 1)}
    for name, text in (typed | {"Budget": "500.01"}).items():
        field(name).fill(text)
    field("breakfast").uncheck()
    field("dinner").check()
    press(page, "Send the answer")
    expect(page.get_by_role("alert").first).to_contain_text("budget: At most 500.")
    field("Budget").fill("500.00")
    press(page, "Send the answer")
    expect(page.get_by_text("alice answered")).to_be_visible()
    answered = gate.question(question.id)
    shown = {"guests": 2, "budget": "500.00", "refundable": True, "room": "double", "wishes": None}
    assert (answered.answer, answered.defaulted) == (GIVEN | shown | {"meals": ["dinner"]}, ())


def test_an_emptied_field_never_gets_its_default_back(person, gate, task):
    question, alice = task.ask("Which booking?", form=Booking), person("alice")
    url, typed = f"/questions/{question.id}", {f"/{name}": str(value) for name, value in GIVEN.items()}
    assert "Guests: Give a value" in alice.send(url, "answer", **typed, **{"/guests": ""}).text
    alice.send(url, "answer", **typed)
    assert gate.question(question.id).answer["meals"] == []


@pytest.mark.parametrize("wrong", [{"day": "2027-02-30"}, {"day": "20270331"}, {"arrival": "25:00"}, {"budget": "0"}])
def test_what_is_no_date_or_out_of_range_is_refused_from_any_caller(gate, task, wrong):
    with refused("invalid_answer", f"{next(iter(wrong))}: "):
        gate.answer(task.ask("Which booking?", form=Booking).id, by="alice", answer=GIVEN | wrong)


def test_an_answer_over_the_limit_stays_in_its_box_and_one_within_it_reaches_the_model(person, gate, task):
    gate.add_asking_tools()
    call, alice, text = task.call("ask_person", {"question": "Which?"}), person("alice"), "长" * 9_997 + "END"
    url = f"/questions/{call.questions[0].id}"
    assert "At most 10,000 characters" in alice.open(url).text
    page = alice.send(url, "answer", answer=f"{text}!")
    assert page.status == 400 and f"{text}!</textarea>" in page.html
    alice.send(url, "answer", answer=text)
    assert text in call.wait(timeout=10).message
