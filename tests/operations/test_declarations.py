"""One declaration and one use case are all that an operation needs."""

import inspect
import subprocess
import sys
from dataclasses import dataclass

import pytest

import signoff
from signoff import Client, Gate
from signoff.engine.identity import admins
from signoff.engine.transaction.change import author
from signoff.operations.declaration import DECLARED, PERSON, Declarer, Topic, serves
from signoff.operations.values import Duration, Names
from signoff.server import api
from signoff.views.base import View
from signoff.views.caller import Caller
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL, chain, refused


@dataclass(frozen=True)
class Banner(View):
    place: str
    roles: tuple[str, ...]
    by: str


@pytest.fixture
def served(gate):
    with Served(gate) as server:
        yield server


@pytest.fixture
def banners():
    """A new operation, declared before the server starts and removed afterwards."""

    class Banners(Topic):
        @Declarer("Banners")("PUT /v1/banners/{banner}", PERSON, resend=True)
        def show_banner(self, place: str, *, roles: Names = (), lasting: Duration, by: str | None = None) -> Banner:
            """Show a banner.

            Only to these roles.
            """

    @serves(Banners.show_banner)
    def show_banner(core, caller, place, roles, lasting):
        with admins.changing(core, caller, "show a banner") as change:
            change.event("note", author(caller.name), text=place)
            return Banner(place, (roles,) if isinstance(roles, str) else tuple(roles), caller.name)

    api.application.cache_clear()
    yield Banners
    DECLARED.remove(Banners.show_banner.operation)
    api.application.cache_clear()


@sqlite_only
def test_a_new_operation_reaches_the_gate_the_api_its_document_and_the_client(banners, gate, served):
    class NewClient(Client, banners):
        pass

    gate.people.add("ada", "admin")
    shown = Banner("top/left", ("approver",), "ada")
    assert banners(gate._backend).show_banner("top/left", roles="approver", lasting="1h", by="ada") == shown
    with NewClient(served.url, gate.tokens.create(person="ada").secret) as client:
        assert client.show_banner("top/left", roles="approver", lasting="1h") == shown
        with refused("forbidden"):
            client.show_banner("top", lasting="1h", by="bob")

    ada, body = served.bearer(person="ada"), {"lasting": 60}
    assert ada.put("/v1/banners/top", json=body).json() == {"place": "top", "roles": [], "by": "ada"}
    for wrong in ({}, body | {"by": "bob"}, body | {"roles": "approver"}, body | {"colour": "red"}):
        assert ada.put("/v1/banners/top", json=wrong).json()["code"] == "invalid_request"
    assert served.bearer(person="bob").put("/v1/banners/top", json=body).json()["code"] == "not_eligible"
    assert served.bearer(agent="bot").put("/v1/banners/top", json=body).json()["code"] == "forbidden"

    document = ada.get("/openapi.json").json()
    entry, schemas = document["paths"]["/v1/banners/{banner}"]["put"], document["components"]["schemas"]
    assert (entry["summary"], entry["description"]) == ("Show a banner", "Only to these roles.\n\nTokens: person.")
    assert (list(schemas["ShowBannerRequest"]["properties"]), schemas["ShowBannerRequest"]["required"]) == (
        ["roles", "lasting"],
        ["lasting"],
    )
    assert entry["responses"]["200"]["content"]["application/json"]["schema"] == {"$ref": "#/components/schemas/Banner"}


def test_every_declared_operation_has_a_use_case_that_takes_its_arguments(gate):
    for operation in DECLARED:
        given = dict.fromkeys(operation.signature.parameters.keys() - {"by", "tenant", "channel", "for_model"})
        first = ("core", "io", "caller") if inspect.iscoroutinefunction(operation.use_case) else ("core", "caller")
        inspect.signature(operation.use_case).bind(*first, **given)
    assert len({operation.name for operation in DECLARED}) == len(DECLARED)


def test_a_signed_in_person_needs_the_role_that_code_holding_the_gate_does_not(gate):
    gate.people.add("nemo")
    nemo = gate._as(Caller("default", "nemo"))
    for listing in (nemo.freezes, nemo.people.list, nemo.tokens.list, nemo.channels.list, nemo.policies.show):
        with refused("forbidden"):
            listing()
    for change in (
        lambda: nemo.people.add("nemo", "admin"),
        lambda: nemo.people.invite("bob"),
        lambda: nemo.people.away("bob", "1d"),
        lambda: nemo.tokens.create(person="bob"),
        lambda: nemo.channels.test("none"),
        lambda: nemo.policies.activate({}),
    ):
        with refused("not_eligible"):
            change()
    assert nemo.people.away("nemo", "1d").away_until
    assert gate.people.add("nemo", "admin", by="nemo").roles == {"admin"}
    assert nemo.freezes() == []


def test_a_signed_in_person_acts_in_their_own_name_and_tenant_only(gate, shop, task):
    action = task.call("email", EMAIL)
    gate.people.add("eve", "approver", tenant="other")
    with refused("not_found"):
        gate._as(Caller("other", "eve")).approve(action.id, plan_hash=action.plan_hash)
    with refused("forbidden"):
        gate._as(Caller("other", "eve")).grants(tenant="default")
    with refused("forbidden"):
        gate._as(Caller("default", "olga")).request_evidence(action.id, by="bob", text="Why?")
    approved = gate._as(Caller("default", "bob", channel="inbox")).approve(action.id, plan_hash=action.plan_hash)
    assert [(vote.by, vote.channel) for vote in approved.votes] == [("bob", "inbox")]


def test_code_that_holds_the_gate_decides_in_nobodys_name(gate, shop, task):
    action = task.call("email", EMAIL)
    before = len(chain(gate))
    for decision in (
        lambda: gate.approve(action.id, plan_hash=action.plan_hash),
        lambda: gate.revoke(action.id, reason="No"),
        lambda: gate.freeze(reason="Fire"),
        lambda: gate.policies.activate({}),
        lambda: task.take_over(by=""),
        lambda: task.close(by=""),
    ):
        with refused("invalid_name"):
            decision()
    assert len(chain(gate)) == before


def loaded_by(program):
    code = f"import sys\n{program}\nprint(*sys.modules)"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_importing_the_package_loads_nothing_but_the_standard_library():
    added = set(loaded_by("import signoff")) - set(loaded_by(""))
    assert {name for name in added if name.partition(".")[0] not in sys.stdlib_module_names} == {"signoff"}
    assert sorted(signoff._MODULE_OF) == sorted(signoff.__all__)
    assert signoff.Gate is Gate and all(getattr(signoff, name) for name in signoff.__all__)


@sqlite_only
def test_a_program_that_uses_only_a_client_loads_no_engine(gate, shop, served):
    bot, bob = gate.tokens.create(agent="bot").secret, gate.tokens.create(person="bob").secret
    modules = loaded_by(f"""
from signoff import Client
action = Client({served.url!r}, {bot!r}).task("t", "alice").call("email", {EMAIL!r})
Client({served.url!r}, {bob!r}).approve(action.id, plan_hash=action.plan_hash)
assert action.wait(timeout=60).state == "succeeded"
""")
    assert not [
        name for name in modules if name.startswith(("signoff.engine", "signoff.store", "sqlalchemy", "fastapi"))
    ]


@pytest.mark.parametrize(
    ("args", "named", "why"),
    [
        ((), {"by": "bob", "plan_hash": "h"}, "missing a required argument: 'id'"),
        (("a",), {"id": "a", "by": "bob", "plan_hash": "h"}, "multiple values"),
        (("a",), {"by": "bob", "plan_hash": "h", "colour": 1}, "unexpected keyword"),
        (("a",) * 9, {"by": "bob", "plan_hash": "h"}, "too many positional"),
    ],
)
def test_a_wrong_call_of_an_operation_is_a_type_error(args, named, why):
    with pytest.raises(TypeError, match=why):
        next(each for each in DECLARED if each.name == "approve").bind(args, named)
