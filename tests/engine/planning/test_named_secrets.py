"""An argument with a credential's name is masked, although nobody marked it."""

import pytest

from signoff import Preview, Tool
from signoff.model import credentials, masking
from signoff.model.masking import MASK
from tests.support import approve, chain, sql

KEY = "sk-live-4f9a8b7c6d5e"


@pytest.mark.parametrize(
    "args",
    [
        *(
            {name: KEY}
            for name in (
                *("password", "newPassword", "password_confirmation", "password2", "PGPASSWORD", "smtp_pass", "pwd"),
                *("api_key", "apiKey", "APIKey", "X-API-Key", "apikey", "aws_secret_access_key", "private_key_pem"),
                *("secret", "client_secret", "SecretString", "access_token", "token", "GITHUB_TOKEN", "credentials"),
                *("新密码", "neuesPasswort", "mot_de_passe"),
            )
        ),
        {"headers": {"Authorization": KEY, "Accept": "text/plain"}},
        {"headers": [{"name": "Authorization", "value": KEY}, {"name": "Accept", "value": "text/plain"}]},
        {"headers": [["Cookie", KEY], ["Accept", "text/plain"]]},
        {"users": [{"name": "li", "password": KEY}]},
        {"credentials": {"username": "li", "key": KEY}},
        {"api_keys": [KEY]},
    ],
    ids=str,
)
def test_a_credential_is_found_by_its_name_and_nothing_beside_it(args):
    assert list(masking.find({}, args).values()) == [KEY]


def test_what_an_approver_needs_is_shown():
    names = "secret_name secret_id page_token nextToken access_key_id key public_key password_hint token_type author"
    args = dict.fromkeys(names.split(), KEY) | {"max_tokens": 4096, "pin": 17, "reset_password": True, "password": ""}
    args |= {"token": "USDC", "from_token": "wstETH", "to_token": "0x" + "a1" * 20, "env": {"PWD": "/srv"}}
    assert masking.find({}, args | {"fields": ["password", "email"]}) == {}
    schema = {"properties": {"token": {"enum": [KEY]}, "secret": {"writeOnly": False}}}
    assert masking.find(schema, {"token": KEY, "secret": KEY}) == {}


def test_the_tool_gets_it_and_the_database_never_does(gate, task):
    got = []

    @gate.tool(effects="external")
    def fetch(headers: dict, cvv: str = "123", count: int = 1):
        got.append(headers)
        return f"order 81234 used {headers['Authorization'].split()[1]} and {cvv}"

    fetch.preview(lambda headers: Preview(f"Send {headers}"))
    given = {"headers": {"Authorization": f"Bearer {KEY}"}}
    action = approve(gate, task.call("fetch", given, note=KEY)).wait(0)
    assert (got, action.args["headers"]) == ([given["headers"]], {"Authorization": MASK})
    assert action.result == f"order 81234 used {MASK} and {MASK}"
    gate.add(Tool("open", {"additionalProperties": {"maxLength": 3}}, print, effects="external"))
    assert task.call("fetch", given | {"count": "many"}).code == "invalid_arguments"
    assert task.call("open", {"password": KEY * 20}).code == "invalid_arguments"
    stored = [chain(gate), sql(gate, "select * from signoff_plans"), sql(gate, "select * from signoff_actions")]
    assert KEY not in repr(stored)


def test_a_plan_from_before_it_was_masked_still_runs(gate, task, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(credentials, "kind_of", lambda name: None)
        earlier.setattr("signoff.engine.planning.recent_plans.keep", lambda *_: None)  # That was another process.
        login = gate.tool(lambda password: password, name="login", effects="external")
        login.preview(lambda password: Preview(f"Log in with {password}"))
        action = task.call("login", {"password": KEY})
    assert action.args == {"password": KEY}
    assert approve(gate, action).wait(0).result == MASK
