"""Roles and refusals on a Chinese page are in Chinese."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import Field

from signoff import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.roles import BUILT_IN
from signoff.tools.arguments import FunctionValidator, SchemaValidator
from signoff.views.cards.reader import Reader
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND

CHINESE = Reader("zh-Hans")


def has_english(text):
    return re.search(r"[A-Za-z]{2,} [a-z]{2,}", text)


def tool(
    n: Annotated[int, Field(gt=0, le=9)] = 1,
    s: Annotated[str, Field(min_length=2, pattern="^a")] = "ab",
    kind: Literal["a", "b"] = "a",
    day: date | None = None,
    price: Annotated[Decimal, Field(decimal_places=2)] = Decimal(1),
    tags: Annotated[list[str], Field(max_length=1)] | None = None,
): ...


@pytest.mark.parametrize("stored", [False, True], ids=["pydantic", "jsonschema"])
@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"n": 0}, "n：必须大于 0。"),
        ({"n": 10}, "不能大于 9"),
        ({"n": "x"}, "必须是整数"),
        ({"s": "a"}, "至少需要 2 个字符"),
        ({"s": "bb"}, "^a"),
        ({"kind": "c"}, "必须是以下之一"),
        ({"day": []}, "day："),
        ({"price": []}, "price："),
        ({"tags": ["a", "b"]}, "最多 1 项"),
        ({"other": 1}, "没有这个字段"),
    ],
)
def test_a_value_that_does_not_fit(args, words, stored):
    validator = FunctionValidator(tool)
    with pytest.raises(SignoffError) as caught:
        (SchemaValidator(validator.schema) if stored else validator).check(args)
    said = CHINESE.say(Phrase.loads(caught.value._phrase.dumps()))
    assert (words in said or (stored and "other" in args and "不允许的字段" in said), has_english(said)) == (True, None)
    assert Reader().say(caught.value) == caught.value.message


def test_only_a_built_in_role_in_the_place_of_a_role_is_translated():
    said = CHINESE.say(say("{name} does not have the role {role}.", name="admin", role="approver, chief_operator"))
    assert ("admin" in said, "审批人、chief_operator" in said) == (True, True)


@sqlite_only
def test_the_pages(gate, task, tabs):
    @gate.tool(effects={"external"})
    def order(count: Annotated[int, Field(le=9)]): ...

    gate.people.add("wang", BUILT_IN)
    wang, refund, email = tabs("wang"), task.call("refund", REFUND), task.call("email", EMAIL)
    wang.http.headers["accept-language"] = "zh-CN"
    form = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 3}}}
    question, escalation = gate.task("mine", actor="wang").ask("?", form=form), task.escalate("?", to="approver")
    for path in ("/admin/people", "/duty", f"/actions/{refund.id}", f"/questions/{escalation.id}", "/tasks/ticket-1"):
        html = wang.http.get(path).text
        assert not re.findall("|".join(BUILT_IN), re.sub(r"(?s)<(pre|code).*?</\1>|<[^>]*>", "", html)), path
    for sent in (
        wang.form(f"/actions/{task.call('order', {'count': 1}).id}/edit", typed={"/count": "10"}),
        wang.form(f"/actions/{email.id}/edit?raw=1", "raw=1", {"/": "{"}),
        wang.form(f"/questions/{question.id}", do="answer", typed={"/n": "1"}),
        *(wang.form(f"/actions/{email.id}/grant", typed={"when": when}) for when in ("a and", "amont > 1", "1")),
        wang.form("/admin/people", do="add", typed={"person": "kim", "roles": "a;b"}),
        wang.form("/admin/channels", do="add-webhook", typed={"name": "hook", "url": "x"}),
    ):
        alert = re.search(r'role="alert">(.*?)</p>', sent.post().text)[1]
        assert not has_english(alert), alert


@sqlite_only
def test_the_timeline_translates_our_sentences_and_not_what_people_wrote(gate, task, tabs):
    action, olga = task.call("email", EMAIL), tabs("olga")
    olga.http.headers["accept-language"] = "zh-CN"
    gate.request_evidence(action.id, by="bob", text="The task has ended.")
    task.take_over(by="olga")
    with pytest.raises(SignoffError, match="may take over"):
        task.take_over(by="bob")
    html = olga.http.get("/tasks/ticket-1").text
    assert ("The task has ended." in html, "took over the task" in html, "Only alice" in html) == (True, False, False)
