import json

import pytest
from pydantic import BaseModel, SecretStr, field_validator

from signoff import Execution, NoEffect, Preview, Secret, Target, Tool
from signoff.model.masking import MASK
from signoff.store.tables import metadata
from tests.support import approve, refused, sql

PASSWORD = "hunter2-correct-horse"


class Login(BaseModel):
    user: str
    password: SecretStr

    @field_validator("password")
    @classmethod
    def _no_blanks(cls, value):
        if " " in value.get_secret_value():
            raise ValueError(f"{value.get_secret_value()!r} has a blank")
        return value


@pytest.fixture(autouse=True)
def _no_trace_is_left(gate, caplog):
    """After each test, the password is in no table, snapshot, schema or log."""
    yield
    stored = [sql(gate, f"SELECT * FROM {table}") for table in metadata.tables]
    shown = [(a, a.args, a.preview, a.result, a.note, a.votes, a.warnings) for a in gate.actions()]
    logged = [record.getMessage() for record in caplog.get_records("call")]
    assert shown
    assert PASSWORD not in repr([[list(map(tuple, rows)) for rows in stored], shown, logged, gate.schemas()])


@pytest.fixture
def got(gate):
    """What the tool `connect` received. It and its preview repeat the secret wherever they can."""
    got = []

    @gate.tool(effects="external")
    def connect(host: str, password: Secret[str], run: Execution):
        got.append((host, password, run.targets[0].after))
        if host in ("down", "closed"):
            raise (OSError if host == "down" else NoEffect)(f"cannot use {password!r}")
        run.record_operation(password)
        return {password: f"https://me:{password}@{host}"}

    @connect.preview
    def _(host, password):
        if host == "unreadable":
            raise OSError(password)
        return Preview(f"Use {password}", targets=[Target("host", host, after=password)], evidence={"as": password})

    return got


def test_only_the_tool_sees_a_secret(gate, task, got):
    action = task.call("connect", {"host": "db", "password": PASSWORD}, note=f"It is {PASSWORD}")
    assert action.args == {"host": "db", "password": MASK}
    assert approve(gate, action).wait(0).result == {MASK: f"https://me:{MASK}@db"}
    assert got == [("db", PASSWORD, PASSWORD)]


def test_errors_and_reasons_that_quote_a_secret_are_masked(gate, task, got):
    def call(host):
        return task.call("connect", {"host": host, "password": PASSWORD})

    ended = [approve(gate, call(host)).wait(0) for host in ("down", "closed")]
    ended += [call("unreadable"), gate.reject(call("db").id, by="bob", reason=f"{PASSWORD} is weak")]
    assert [action.state for action in ended] == ["outcome_unknown", "failed", "denied", "rejected"]
    assert all(MASK in action.message for action in ended)


def test_a_denied_call_keeps_no_secret(gate, task, got):
    gate.add(Tool("pin", {"properties": {"pin": {"writeOnly": True, "maxLength": 4}}}, print, effects="external"))
    for tool, args in [
        ("connect", {"host": "db", "pasword": PASSWORD}),
        ("connect", {"host": 5, "password": PASSWORD}),
        ("connect", f'{{"password": "{PASSWORD}"'),
        ("conect", {"password": PASSWORD}),
        ("pin", {"pin": PASSWORD}),
    ]:
        assert task.call(tool, args).state == "denied"


def test_a_secret_is_part_of_the_call_and_of_the_plan(gate, task, got):
    first = approve(gate, task.call("connect", {"host": "db", "password": PASSWORD}, key="k"))
    with refused("key_conflict"):
        task.call("connect", {"host": "db", "password": "other"}, key="k")
    other = gate._core.keys.seal(json.dumps({"args": {"host": "db", "password": "other"}}), first.id)
    sql(gate, "UPDATE signoff_plans SET sealed = :other", other=other)
    assert (first.wait(0).code, got) == ("plan_tampered", [])


def test_an_edit_keeps_a_secret_that_it_leaves_out_or_masked(gate, open_gate, task, got):
    action = task.call("connect", {"host": "a", "password": PASSWORD})
    action = gate.edit(action.id, by="bob", args={"host": "b"})
    open_gate().edit(action.id, by="bob", args=action.args | {"host": "c"})
    approve(gate, action.wait(0)).wait(0)
    assert got == [("c", PASSWORD, PASSWORD)]


def test_an_edit_never_gives_one_entry_the_secret_of_another(gate, task):
    got = []

    @gate.tool(effects="external")
    def enrol(logins: list[Login]):
        got.extend((login.user, login.password.get_secret_value()) for login in logins)

    action = task.call("enrol", {"logins": [{"user": "a", "password": PASSWORD}, {"user": "b", "password": "b-key"}]})
    a, b = action.args["logins"]
    for logins in ([b], [b, a], [{"user": "b"}, {"user": "a"}]):
        with refused("invalid_arguments", "Give the secrets again"):
            gate.edit(action.id, by="bob", args={"logins": logins})
    approve(gate, gate.edit(action.id, by="bob", args={"logins": [a | {"user": "c"}, b]})).wait(0)
    assert got == [("c", PASSWORD), ("b", "b-key")]


def test_secrets_in_defaults_validators_and_results_are_masked(gate, task):
    @gate.tool(effects="reversible")
    def sign_in(login: Login | None = None, token: Secret[str] = PASSWORD):
        return token == PASSWORD

    gate.tool(lambda: Login(user="new", password=PASSWORD), name="create", effects="reversible")
    assert task.call("sign_in", {}).result is True
    assert "has a blank" in task.call("sign_in", {"login": {"user": "a", "password": f"{PASSWORD} !"}}).message
    assert task.call("create", {}).result == {"user": "new", "password": MASK}


class Account(BaseModel):
    key: Secret[str]


def test_a_default_that_holds_a_secret_is_left_out_of_the_schema(gate, task):
    @gate.tool(effects="reversible")
    def sync(account: Account = Account(key=PASSWORD)):  # noqa: B008
        return account.key == PASSWORD

    assert task.call("sync", {}).result is True
