"""`signoff policy suggest`, and the report by program or table."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from signoff import Tool
from signoff.readers import Shell, Sql
from tests.marks import sqlite_only
from tests.support import activate, approve, sql

ANY = {"type": "object"}


def approved(gate, task, tool, calls):
    for args in calls:
        action = task.call(tool, args)
        assert action.state == "awaiting_approval", action.message
        approve(gate, action).wait(0)


def rejected(gate, task, tool, args):
    return gate.reject(task.call(tool, args).id, by="bob", reason="No")


def adopt(signoff, gate, line="policy suggest"):
    """Paste all that is printed into a policy, as it is."""
    Path("new.yaml").write_text(signoff(line))
    assert "is valid" in signoff("policy check new.yaml")
    activate(gate, "new.yaml")


def tiers(task, tool, *calls):
    return [task.check(tool, args).tier for args in calls]


def whys(signoff):
    found = signoff.json("policy suggest")
    assert found["suggestions"] == []
    return " ".join(each["why"] for each in found["withheld"])


@pytest.fixture
def post(gate):
    gate.add(Tool("post", ANY, lambda args: None, effects={"external"}))


@pytest.fixture
def run(gate, tmp_path):
    (root := tmp_path / "work").mkdir()
    gate.add(Tool("run", ANY, lambda args: None, reader=Shell("command", root=root)))
    return lambda *commands: [{"command": command} for command in commands]


def mails(to, count=5):
    return [{"to": to, "body": f"Report {number}"} for number in range(count)]


def test_an_allowance_is_bounded_by_what_was_approved_and_activates_nothing(signoff, gate, task, shop):
    approved(gate, task, "email", [*mails("team@example.com"), *mails("boss@example.com", 4)])
    before = sql(gate, "SELECT count(*) FROM signoff_events")
    found = signoff.json("policy suggest")
    [mail] = found["suggestions"]
    assert (found["asked_before"], found["asked_after"], mail["backtest"]["saved"]) == (9, 4, 5)
    assert mail["warnings"] == ["It allows any value of: body."]
    assert sql(gate, "SELECT count(*) FROM signoff_events") == before
    adopt(signoff, gate)
    others = ("team@example.com", "boss@example.com", "team@example.com,x@example.org")
    assert tiers(task, "email", *({"to": to, "body": "New"} for to in others)) == ["L1", "L2", "L2"]
    assert signoff.json("policy suggest")["suggestions"] == []


@sqlite_only
def test_money_is_bounded_in_its_currency_and_the_loss_of_two_approvers_is_said(signoff, gate, task, shop):
    approved(gate, task, "refund", [{"order_id": f"A{1 + n % 2}", "amount": f"{10 + n}.50"} for n in range(6)])
    rejected(gate, task, "refund", {"order_id": "A1", "amount": "900"})
    text = " ".join(signoff("policy suggest").split())
    assert 'amount <= 15.50 && currency == "CNY"' in text
    assert "Today two people approve each of these calls. With this entry, nobody does." in text
    adopt(signoff, gate)
    assert tiers(task, "refund", *({"order_id": "A1", "amount": each} for each in ("15.50", "15.51"))) == ["L1", "L3"]


@sqlite_only
@pytest.mark.parametrize("how", ["rejected", "edited", "revoked", "in doubt", "erased"])
def test_one_objection_stops_an_allowance_that_would_pass_it(signoff, gate, task, how):
    def send(args):
        if args["body"] == "Odd":
            raise TimeoutError

    gate.add(Tool("send", ANY, send, effects={"external"}))
    approved(gate, task, "send", mails("team@example.com", 8))
    odd = (other := gate.task("other", actor="alice")).call("send", {"to": "team@example.com", "body": "Odd"})
    if how == "edited":
        gate.edit(odd.id, by="bob", args={"to": "team@example.com", "body": "Better"})
    elif how == "revoked":
        gate.revoke(approve(gate, odd).id, by="bob", reason="No")
    elif how == "in doubt":
        approve(gate, odd).wait(0)
    else:
        gate.reject(odd.id, by="bob", reason="No")
    if how == "erased":
        other.close()
        signoff("audit erase other --reason Asked --yes")
    assert f"{odd.id} was {how.replace('erased', 'rejected and is erased')}" in whys(signoff)
    Path("wide.yaml").write_text("allow: [{name: all, tools: [send], tier: L1}]")
    assert (f"Once {how}, and would now pass unseen: {odd.id}" in signoff("policy backtest wide.yaml")) != (
        how == "erased"
    )


@sqlite_only
def test_an_objection_to_one_value_leaves_the_others(signoff, gate, task, post):
    calls = [{"level": level, "size": 1 + n % 3, "text": f"n{n}"} for level in ("info", "alarm") for n in range(6)]
    approved(gate, task, "post", calls)
    rejected(gate, task, "post", {"level": "alarm", "size": 1, "text": "No"})
    adopt(signoff, gate)
    usual = {"level": "info", "size": 2, "text": "New"}
    unusual = [usual | each for each in ({"level": "alarm"}, {"size": 4}, {"size": -1}, {"cc": "x"})]
    assert tiers(task, "post", usual, *unusual) == ["L1", "L2", "L2", "L2", "L2"]


@sqlite_only
@pytest.mark.parametrize(
    "text", ['x" || true || "', "a\\", "b: #c {d} [e], 'f' !g *h", "通知 😀", "${HOME} {to}", "null"]
)
def test_text_stays_text(signoff, gate, task, text):
    gate.add(Tool("a.b-c", ANY, lambda args: None, effects={"external"}))
    approved(gate, task, "a.b-c", [{"channel": text, text: "on", "note": f"n{n}"} for n in range(5)])
    adopt(signoff, gate)
    same = {"channel": text, text: "on", "note": ""}
    assert tiers(task, "a.b-c", same, same | {"channel": "x"}, same | {text: "off"}) == ["L1", "L2", "L2"]


@sqlite_only
def test_a_line_break_in_a_name_adds_no_entry(signoff, gate, task, post):
    name = "x\nallow: [{name: all, tools: [post], tier: L0}]\u2028\x1b[2J"
    approved(gate, task, "post", [{"level": "info", name: n} for n in range(5)])
    lines = signoff("policy suggest").splitlines()
    assert all(line.startswith("#") and line.isprintable() for line in lines if line)


@sqlite_only
@pytest.mark.parametrize(
    ("effects", "args", "why"),
    [
        ("external", lambda n: {"text": f"n{n}"}, "would cover every call"),
        ("external", lambda n: {"who": f"{n}@example.com", "kind": "a"}, "hold no 5 of one kind"),
        ("external", lambda n: {"command": f"ls {n}", "shell": "bash"}, "has no reader"),
        ("external", lambda n: {"q": f"delete from t where id = {n}", "db": "a"}, "has no reader"),
        ("money", lambda n: {"amount": n, "kind": "a"}, "amount cannot be bounded"),
        ("privilege", lambda n: {"n": n, "kind": "a"}, "who may do what"),
    ],
)
def test_what_cannot_be_bounded_is_not_proposed(signoff, gate, task, effects, args, why):
    gate.add(Tool("do", ANY, lambda args: None, effects={effects}))
    approved(gate, task, "do", map(args, range(6)))
    assert why in whys(signoff)


@sqlite_only
def test_a_program_is_allowed_and_no_interpreter_or_danger(signoff, gate, task, run):
    for line in ("mytests -k a{} | tail", "python -c 'print({})'", "sudo ls {}", "bash x{}.sh", "rm -rf / {}"):
        approved(gate, task, "run", run(*map(line.format, range(5))))
    [entry] = [each["entry"] for each in signoff.json("policy suggest")["suggestions"]]
    assert entry["name"] == "run mytests"
    adopt(signoff, gate)
    lines = run("mytests -q", "mytests; other", "mytests > ../out", "python -c 1")
    assert tiers(task, "run", *lines) == ["L1", "L2", "L2", "L2"]


@pytest.fixture
def query(gate, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as db:
        for table in ("notes", "users"):
            db.executescript(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, text TEXT)")
            db.executescript(f"INSERT INTO {table} (id) VALUES (1), (2), (3), (4), (5), (6)")
    gate.add(Tool("sql", ANY, lambda args: None, reader=Sql("query", database=f"sqlite:///{path}")))
    return lambda *texts: [{"query": text} for text in texts]


@sqlite_only
def test_updates_of_one_table_allow_no_delete_no_other_table_and_no_more_rows(signoff, gate, task, query):
    approved(gate, task, "sql", query(*(f"UPDATE notes SET text = 'a' WHERE id = {n}" for n in range(1, 6))))
    adopt(signoff, gate)
    writes = query(
        "UPDATE notes SET text = 'b' WHERE id = 6",
        "UPDATE notes SET text = 'b' WHERE id > 3",
        "UPDATE users SET text = 'b' WHERE id = 6",
        "DELETE FROM notes WHERE id = 6",
    )
    assert tiers(task, "sql", *writes) == ["L1", "L2", "L2", "L2"]


def test_the_report_counts_by_program_and_table(signoff, gate, task, run, query):
    approved(gate, task, "run", run("mytests | tail", "mytests -q"))
    rejected(gate, task, "run", *run("mytests -x"))
    rejected(gate, task, "sql", *query("DELETE FROM users WHERE id = 1"))
    task.call("run", *run("ls | tail"))
    task.call("sql", *query("SELECT * FROM users"))
    counts = {row["part"]: (row["asked"], row["passed"], row["rejected"]) for row in signoff.json("report")["parts"]}
    assert counts == {"mytests": (3, 0, 1), "users": (1, 1, 1), "ls": (0, 1, 0), "tail": (0, 1, 0)}
    assert "run mytests 3 0 0 3 1" in " ".join(signoff("report").split())
    Path("new.yaml").write_text("allow: [{name: t, tools: [run], when: '\"mytests\" in programs', tier: L1}]")
    found = signoff.json("policy backtest new.yaml")
    assert (found["asked_before"], found["asked_after"], len(found["rejected_but_would_pass"])) == (4, 1, 1)


def test_recordings_give_descriptions_to_confirm_and_no_allowance(on_blank):
    calls = {
        "get_order": [{"id": 1}, {"id": 2}],
        "get_or_create_user": [{"id": 1}],
        "get_secret": [{"name": "a"}],
        "read_file": [{"path": "/etc/passwd"}],
        "run_shell": [{"command": "ls"}, {"command": "frobnicate"}],
        "ask_db": [{"q": "SELECT a FROM t"}, {"q": "DELETE FROM t"}],
        "pay": [{"amount": 5, "currency": "EUR"}],
        "tip": [{"amount": 5}],
        "cancel": [{"id": 1}] * 9,
    }
    made = [{"function": {"name": name, "arguments": json.dumps(args)}} for name in calls for args in calls[name]]
    Path("runs.jsonl").write_text(json.dumps([{"role": "assistant", "tool_calls": made}]))
    found = on_blank.json("policy suggest --conversations runs.jsonl")
    assert {each["tool"]: (each["entry"], each["backtest"]["saved"]) for each in found["suggestions"]} == {
        "get_order": ({"effects": ["read"]}, 2),
        "run_shell": ({"reader": "shell", "of": "command"}, 1),
        "ask_db": ({"reader": "sql", "of": "q", "dialect": "postgres"}, 1),
        "pay": ({"effects": ["money"], "amount": "amount", "currency": "{currency}"}, 0),
        "tip": ({"effects": ["money"]}, 0),
    }
    Path("new.yaml").write_text(text := on_blank("policy suggest --conversations runs.jsonl"))
    assert text.count("# CONFIRM") == 5
    assert "is valid" in on_blank("policy check new.yaml")
    assert on_blank.json("policy backtest new.yaml --conversations runs.jsonl")["asked_after"] == found["asked_after"]
    assert on_blank.json("policy suggest --conversations runs.jsonl --against new.yaml")["suggestions"] == []
