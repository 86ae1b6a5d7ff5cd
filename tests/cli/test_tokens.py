from signoff.engine.identity.tokens import authenticate
from signoff.engine.maintenance.address import publish
from tests.marks import both_ways, sqlite_only

pytestmark = [sqlite_only, both_ways]


def test_only_the_token_is_on_standard_output(signoff, gate):
    made = signoff.run("token create --agent bot --tool 'notes.*' --tool tag --for alice --expires-in 30d")
    token = authenticate(gate._core, made.stdout.removesuffix("\n"))
    assert (token.kind, token.name, token.tools, token.for_actor) == ("agent", "bot", ("notes.*", "tag"), "alice")
    assert (token.expires_at - token.created_at).days == 30
    assert token.id in made.stderr and made.stdout.strip() not in made.stderr + signoff("token list")


def test_tokens_of_each_kind_are_listed_and_revoked(signoff, gate):
    signoff.refuses("invalid_token", "token create")
    signoff.refuses("invalid_token", "token create --agent bot --person bob")
    signoff.refuses("not_found", "token create --person nobody")
    app, person = signoff.json("token create --app shop --actor alice"), signoff.json("token create --person bob")
    listed = {found["id"]: found for found in signoff.json("token list")}
    assert listed[app["id"]]["actors"] == ["alice"] and "secret" not in listed[person["id"]]
    assert person["secret"] not in signoff.run(f"token revoke {person['secret']}").output
    signoff(f"token revoke {person['id']}")
    assert authenticate(gate._core, person["secret"]) is None and authenticate(gate._core, app["secret"])
    assert "revoked" in signoff("token list")


def test_an_invitation_is_a_link_to_the_inbox(signoff, gate):
    if gate._core.url is None:
        signoff.refuses("not_served", "people invite bob")
        publish(gate._core, "https://signoff.example")
    address, _, secret = signoff.run("people invite bob").stdout.strip().rpartition("/")
    assert (address, authenticate(gate._core, secret, ["invitation"]).name) == (f"{gate._core.url}/welcome", "bob")
    signoff.refuses("not_found", "people invite nobody")
