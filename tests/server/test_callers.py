"""Every route against every kind of caller. A route that is missing from a table fails the first test."""

import re
from types import SimpleNamespace

import pytest

from signoff.integrations import host
from signoff.model.hosting import Declaration
from signoff.runtime.io import BLOCKING, run
from signoff.server import api
from tests.marks import sqlite_only
from tests.postgres import free_port
from tests.server.served import csrf_in
from tests.support import EMAIL, REFUND, activate, chain

pytestmark = sqlite_only

#: The letters of the callers who get in: (a)gent, a(p)p, a person with (n)o role, appro(v)er, (o)perator,
#: au(d)itor and ad(m)in. The others get 403. Whoever gets in may still be refused for the state of things.
EVERYONE, PEOPLE, STAFF = "apnvodm", "nvodm", "vodm"
HASH, WHY, LEASE = {"plan_hash": "0"}, {"reason": "Because"}, {"lease_id": "none"}
NOWHERE = f"http://127.0.0.1:{free_port()}"
API = {
    "GET /v1/me": (EVERYONE, None),
    "GET /v1/tools": (EVERYONE, None),
    "GET /v1/tasks": (EVERYONE, None),
    "GET /v1/held-tasks": (EVERYONE, None),
    "GET /v1/tasks/{task}": ("ap" + STAFF, None),
    "GET /v1/tasks/{task}/events": ("ap" + STAFF, None),
    "GET /v1/tasks/{task}/stream": ("ap" + STAFF, None),
    "POST /v1/tasks/{task}/calls": ("a", {"tool": "lookup", "args": {"order_id": "A1"}}),
    "POST /v1/tasks/{task}/hosted-calls": ("a", {"tool": "mine", "args": {}, "hosting": {"tool": {}}}),
    "POST /v1/tasks/{task}/reports": ("a", {"run": "run-1", "outcome": {"status": "running"}}),
    "POST /v1/tasks/{task}/checks": ("a", {"tool": "email", "args": EMAIL}),
    "POST /v1/tasks/{task}/questions": ("a", {"text": "Which?"}),
    "POST /v1/tasks/{task}/escalations": ("a", WHY),
    "POST /v1/tasks/{task}/sequences": ("a", {"steps": [{"tool": "email", "args": EMAIL}]}),
    "POST /v1/tasks/{task}/heard": ("a", {"text": "Write to li@example.com"}),
    "POST /v1/tasks/{task}/withdraw": ("a", {}),
    "POST /v1/tasks/{task}/earlier-calls": ("a", {"tool": "email", "tool_call_id": "call_1"}),
    "POST /v1/tasks/{task}/checkpoint": ("a", {"data": 1}),
    "POST /v1/tasks/{task}/children": ("a", {"id": "child"}),
    "POST /v1/tasks/{task}/cancel": ("ao", WHY),
    "POST /v1/tasks/{task}/close": ("ao", {}),
    "POST /v1/tasks/{task}/take-over": ("o", {}),
    "POST /v1/tasks/{task}/renew": (PEOPLE, LEASE),
    "POST /v1/tasks/{task}/notes": (PEOPLE, {"text": "Phoned", **LEASE}),
    "POST /v1/tasks/{task}/hand-back": ("po", {}),
    "POST /v1/tasks/{task}/grants": ("v", {"tool": "email", "when": "true", "lasting": 60, "uses": 1}),
    "GET /v1/actions": (EVERYONE, None),
    "GET /v1/inbox": (PEOPLE, None),
    "GET /v1/actions/{action}": ("ap" + STAFF, None),
    "GET /v1/actions/{action}/card": ("ap" + STAFF, None),
    "GET /v1/actions/{action}/targets": ("ap" + STAFF, None),
    "GET /v1/actions/{action}/case": (STAFF, None),
    "POST /v1/actions/{action}/retry": ("a", {}),
    "POST /v1/actions/{action}/approve": ("pv", HASH),
    "POST /v1/actions/{action}/approve-and-allow": ("v", HASH),
    "POST /v1/actions/{action}/reject": ("pv", WHY),
    "POST /v1/approvals": (PEOPLE, {"plans": {}}),
    "POST /v1/rejections": (PEOPLE, {"plans": {}, **WHY}),
    "POST /v1/actions/{action}/consequences": (STAFF, {}),
    "POST /v1/actions/{action}/revoke": ("pvo", WHY),
    "POST /v1/actions/{action}/edit": ("pv", {"args": {**EMAIL, "body": "Hi"}}),
    "POST /v1/actions/{action}/narrow": ("pv", {"without": ["a"]}),
    "POST /v1/actions/{action}/lift-rejection": ("pvo", {}),
    "POST /v1/actions/{action}/reconsider": ("p" + PEOPLE, HASH),
    "POST /v1/actions/{action}/request-evidence": ("v", {"text": "Why?"}),
    "POST /v1/actions/{action}/resolve": ("o", {"outcome": "succeeded", "evidence": "Seen"}),
    "POST /v1/actions/{action}/check-again": ("vo", {}),
    "POST /v1/actions/{action}/compensate": ("vo", {}),
    "POST /v1/actions/{action}/undo": ("vo", {}),
    "POST /v1/actions/{action}/undo-report": ("vo", {}),
    "POST /v1/actions/{action}/remainder": ("vo", {}),
    "POST /v1/actions/{action}/break-glass": ("o", HASH | WHY),
    "POST /v1/actions/{action}/review": ("d", {"finding": "Fine"}),
    "GET /v1/customer/cards": ("p", None),
    "GET /v1/customer/cards/{card}": ("p", None),
    "GET /v1/customer/updates": ("p", None),
    "GET /v1/questions": (EVERYONE, None),
    "GET /v1/questions/{question}": ("ap" + STAFF, None),
    "POST /v1/questions/{question}/answer": ("v", {"answer": "Yes"}),
    "POST /v1/questions/{question}/evidence": ("a", {"text": "Here"}),
    "POST /v1/questions/{question}/pass-on": ("v", {"to": "supervisor", "note": "Yours"}),
    "POST /v1/questions/{question}/adopt": ("v", {}),
    "POST /v1/actions/{action}/seen": ("p" + PEOPLE, {}),
    "GET /v1/explain": (PEOPLE, None),
    "GET /v1/report": (STAFF, None),
    "GET /metrics": ("odm", None),
    "GET /v1/recovery": (PEOPLE, None),
    "GET /v1/reviews": (PEOPLE, None),
    "GET /v1/grants": (EVERYONE, None),
    "GET /v1/grants/{grant}": ("a" + STAFF, None),
    "POST /v1/grants/{grant}/revoke": ("vom", {}),
    "GET /v1/freezes": (STAFF, None),
    "POST /v1/freezes": ("om", {"tool": "other", "unseen": True, **WHY}),
    "POST /v1/freezes/lift": ("om", {"tool": "other"}),
    "GET /v1/events": (EVERYONE, None),
    "GET /v1/people": ("dm", None),
    "PUT /v1/people/{person}": ("m", {"roles": []}),
    "POST /v1/people/{person}/disable": ("m", {}),
    "POST /v1/people/{person}/enable": ("m", {}),
    "POST /v1/people/{person}/invite": ("m", {}),
    "POST /v1/people/{person}/away": ("m", {"until": "1d"}),
    "POST /v1/on-call": ("m", {"role": "approver", "people": []}),
    "GET /v1/channels": ("odm", None),
    "POST /v1/channels": ("m", {"name": "new", "webhook": NOWHERE}),
    "POST /v1/channels/{channel}/link": ("m", {"person": "someone", "address": None}),
    "POST /v1/channels/{channel}/test": ("m", {}),
    "POST /v1/channels/{channel}/remove": ("m", {}),
    "GET /v1/policy": ("odm", None),
    "GET /v1/policy/history": ("odm", None),
    "POST /v1/policy/diff": ("odm", {"policy": {}}),
    "POST /v1/policy/test": ("odm", {}),
    "POST /v1/policy/activate": ("m", {"policy": {}, "replaces": "another"}),
    "POST /v1/policy/rollback": ("m", {"replaces": "another"}),
    "GET /v1/tokens": ("dm", None),
    "POST /v1/tokens": ("m", {"agent": "new"}),
    "POST /v1/tokens/{token}/revoke": ("m", {}),
}
#: Who may open each page. Every form on a page is refused without its `csrf`, whoever sends it.
PAGES = {
    **dict.fromkeys(["/", "/history", "/together", "/questions", "/recovery", "/reviews", "/tasks"], PEOPLE),
    **dict.fromkeys(["/admin", "/admin/grants", "/duty", "/explain", "/password"], PEOPLE),
    **dict.fromkeys(["/insight", "/admin/freeze"], STAFF),
    "/admin/channels": "odm",
    **dict.fromkeys(["/admin/people", "/admin/tokens"], "dm"),
    **dict.fromkeys(["/actions/{id}", "/actions/{id}/targets", "/actions/{id}/plan.json"], STAFF),
    **dict.fromkeys(["/actions/{id}/edit", "/actions/{id}/narrow", "/actions/{id}/break-glass"], STAFF),
    "/actions/{id}/grant": "v",
    **dict.fromkeys(["/questions/{id}", "/recovery/{id}", "/reviews/{id}", "/tasks/{id}"], STAFF),
}
FORMS = [
    *(
        f"/actions/{{id}}/{step}"
        for step in ["approve", "allow", "reject", "evidence", "revoke", "lift", "edit", "narrow", "grant", "seen"]
    ),
    *(
        "/actions/{id}/reconsider",
        "/actions/{id}/break-glass",
        "/questions/{id}",
        "/recovery/{id}",
        "/reviews/{id}",
        "/tasks/{id}",
    ),
    *("/together", "/sign-out", "/admin/people", "/admin/tokens", "/admin/grants", "/admin/freeze"),
    *("/admin/channels", "/duty", "/password"),
]
#: These take no caller, or have tests of their own for who may use them.
OPEN = {
    *("GET /healthz", "GET /openapi.json", "GET /static/{name}", "GET /language/{tag}", "GET /live"),
    *("GET /sign-in", "POST /sign-in", "GET /sign-in/oidc", "GET /sign-in/oidc/callback"),
    *("GET /welcome/{secret}", "POST /welcome/{secret}", "POST /mcp", "POST /chat/{id}"),
}
NAMES = {"n": "nemo", "v": "bob", "o": "olga", "d": "aud", "m": "ada"}
POLICY = {"grants": [{"name": "mail", "tools": ["email"]}], "break_glass": {"role": "operator"}}


def declared(routes):
    for route in routes:
        if inner := getattr(route, "original_router", None):
            yield from declared(inner.routes)
        else:
            yield from (f"{method} {route.path_format}" for method in route.methods or () if method != "HEAD")


def test_the_tables_hold_every_route(served):
    tabled = {*API, *(f"GET {path}" for path in PAGES), *(f"POST {path}" for path in FORMS), *OPEN}
    assert {*declared(served.app.routes), *declared(api.application().routes)} == tabled


@pytest.fixture
def scene(open_gate, gate, shop):
    """`scene(route)` makes a new task with one of everything, and gives the address of the route in it."""
    activate(open_gate(), POLICY)
    for name, roles in [("nemo", ()), ("aud", "auditor"), ("ada", "admin"), ("someone", ())]:
        gate.people.add(name, roles)
    gate.people.add("eve", ["approver", "supervisor", "operator", "auditor", "admin"], tenant="other")
    tasks = []

    def address(path):
        tasks.append(task := gate.task(f"task-{len(tasks)}", actor="alice"))
        reviewed = re.search("review", path)
        action = task.call("refund", REFUND) if reviewed else task.call("email", EMAIL | {"body": task.id})
        if reviewed:
            gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Fire")
        made = {
            "task": lambda: task.id,
            "action": lambda: action.id,
            "card": lambda: action.id,
            "question": lambda: task.escalate("Help", to="approver", candidates=[{"tool": "email", "args": EMAIL}]).id,
            "grant": lambda: task.grant("email", by="bob", when="true", lasting=60, uses=1).id,
            "person": lambda: "someone",
            "channel": lambda: gate.channels.add(task.id, webhook=NOWHERE).name,
            "token": lambda: gate.tokens.create(agent="spare").id,
        }
        if path.endswith("/reports"):
            run(host.turn(BLOCKING, host.Step(task, "mine", {}, Declaration(effects=["read"])), "run-1"))
        if path.endswith("{question}/evidence"):
            made["question"] = lambda: gate.request_evidence(action.id, by="bob", text="Why?").id
        made["id"] = made[{"questions": "question", "tasks": "task"}.get(path.split("/")[1], "action")]
        return re.sub(r"\{(\w+)\}", lambda found: made[found[1]](), path)

    return SimpleNamespace(address=address, tasks=tasks)


@pytest.mark.parametrize("letter", EVERYONE)
def test_a_token_opens_the_routes_of_its_kind_and_role_and_no_others(served, scene, letter):
    kind = {"a": {"agent": "bot"}, "p": {"app": "shop"}}.get(letter) or {"person": NAMES[letter]}
    http, wrong = served.bearer(**kind), {}
    for route, (allowed, body) in API.items():
        method, path = route.split()
        relayed = (
            {"actor": "alice"} if letter == "p" and method == "POST" and ("p" in allowed or "answer" in path) else {}
        )
        body = None if body is None else body | relayed
        own = (
            served.gate.task(letter, NAMES.get(letter, "x")).call("tag", {"order_id": "A"}).id
            if "explain" in path
            else ""
        )
        query = {"id": own} if own else {"lasting": 0} if path.endswith(("/v1/events", "/stream")) else {}
        query |= {"actor": "alice"} if "/customer/" in path else {}
        answer = http.request(method, scene.address(path), json=body, params=query)
        refusal = 404 if letter == "p" and "{grant}" in path else 403
        fits = answer.status_code in (200, 204, 409) if letter in allowed else answer.status_code == refusal
        if not fits:
            wrong[route] = answer.status_code, answer.text[:200]
    assert not wrong


def test_with_no_token_or_only_a_cookie_every_route_is_401(served, scene):
    callers = served.http(), served.http(headers={"Authorization": "Bearer nonsense"}), served.signed_in("ada")
    for route, (_, body) in API.items():
        method, address = route.split()[0], scene.address(route.split()[1])
        assert [http.request(method, address, json=body).status_code for http in callers] == [401] * 3, route


def test_another_tenants_things_are_404_and_their_chains_gain_nothing(served, gate, scene):
    callers = [served.bearer(tenant="other", **kind) for kind in ({"person": "eve"}, {"agent": "b"}, {"app": "s"})]
    for route, (_, body) in API.items():
        method, path = route.split()
        if "{" in path and method != "PUT":
            address = scene.address(path)
            before = len(chain(gate, scene.tasks[-1].id))
            query = {"actor": "alice"} if "/customer/" in path else {}
            found = {http.request(method, address, json=body, params=query).status_code for http in callers}
            # A task's id, or a person's, is the tenant's own: the route's kind of token is judged first.
            assert found - ({403} if re.search("{task}|{card}|{person}|{token}|{channel}", path) else set()) == {404}, (
                route
            )
            assert len(chain(gate, scene.tasks[-1].id)) == before


@pytest.mark.parametrize("letter", PEOPLE)
def test_a_person_opens_the_pages_of_their_roles(served, scene, letter):
    http = served.signed_in(NAMES[letter])
    found = {path: http.get(scene.address(path), follow_redirects=True).status_code for path in PAGES}
    # A page that offers this person nothing to do says so, with 409.
    assert {path: status in (200, 409) or status for path, status in found.items()} == {
        path: letter in allowed or 403 for path, allowed in PAGES.items()
    }


def test_no_token_opens_a_page_and_another_tenant_finds_none(served, scene):
    strangers = served.http(), served.bearer(agent="bot"), served.bearer(person="ada")
    eve = served.signed_in("eve", "other")
    for method, path in [*(("GET", path) for path in PAGES), *(("POST", path) for path in FORMS)]:
        address = scene.address(path)
        for http in strangers:
            answer = http.request(method, address)
            assert (answer.status_code, answer.headers["location"][:8]) == (303, "/sign-in"), path
        if "{" in path:
            form = {"csrf": csrf_in(eve.get("/"))} if method == "POST" else None
            assert eve.request(method, address, data=form).status_code == 404, path


def test_no_form_is_taken_without_its_token_or_from_another_site(served, scene):
    ada = served.signed_in("ada")
    csrf = csrf_in(ada.get("/"))
    for path in FORMS:
        address = scene.address(path)
        assert ada.post(address).status_code == 403, path
        assert ada.post(address, data={"csrf": csrf}, headers={"Origin": "https://other.example"}).status_code == 403


# Customers


def about_things():
    """The routes that name an action, a question or a task, each with its body."""
    return [
        (*route.split(), body) for route, (_, body) in API.items() if re.search("{(action|card|question|task)}", route)
    ]


def as_user(http, method, path, address, body, user):
    """A request as an app makes it for one of its users."""
    query = {"lasting": 0} if path.endswith("/stream") else {"actor": user} if "/customer/" in path else {}
    is_relayed = body is not None and ("p" in API[f"{method} {path}"][0] or path.endswith("/answer"))
    return http.request(method, address, params=query, json=body | {"actor": user} if is_relayed else body)


@pytest.mark.parametrize(
    ("token", "user"),
    [({}, "carl"), ({}, "\u0430lice"), ({"actors": ["carl", "dora"]}, "carl"), ({"actors": "carl"}, "alice")],
    ids=["the same app", "a look-alike", "an app for others", "an app for others, naming her"],
)
def test_to_an_app_another_user_s_things_are_like_missing_ones(served, gate, token, user):
    gate.tool(lambda to, body: "sent", name="email", effects="external")
    task = gate.task("hers", actor="alice")
    action, question, http = task.call("email", EMAIL), task.ask("Which?"), served.bearer(app="shop", **token)
    hers = {"task": task.id, "action": action.id, "card": action.id, "question": question.id}
    missing = {name: id[:-1] + "x" for name, id in hers.items()}
    for method, path, body in about_things():
        speaks = "/customer/" in path or (method == "POST" and ("p" in API[f"{method} {path}"][0] or "answer" in path))
        if token or speaks:  # With no user named, a token that may name anyone reads for all of them.
            body = body | {"plan_hash": action.plan_hash} if "plan_hash" in (body or ()) else body
            real, none = (as_user(http, method, path, path.format(**ids), body, user) for ids in (hers, missing))
            name = re.search(r"{(\w+)}", path)[1]
            assert real.status_code in (403, 404), path
            assert real.text.replace(hers[name], missing[name]) == none.text, path
    for path in ("actions", "questions", "tasks", "customer/cards", "customer/updates"):
        if token or user != "alice":
            assert "hers" not in http.get(f"/v1/{path}", params={"actor": user}).text, path
    assert ("hers" in http.get("/v1/events", params={"cursor": 0, "lasting": 0}).text) == (not token)
    assert (gate.action(action.id).state, gate.question(question.id).state) == ("awaiting_approval", "open")
    assert "refused" in [event.kind for event in chain(gate, "hers")]


@pytest.mark.parametrize("user", ["ALICE", " \uff41lice"])
def test_an_app_that_is_limited_to_her_speaks_for_her_in_any_spelling(served, scene, user):
    http = served.bearer(app="shop", actors="Alice")
    for method, path, body in about_things():
        if "p" in API[f"{method} {path}"][0]:
            answer = as_user(http, method, path, scene.address(path), body, user)
            assert answer.status_code in (200, 204, 409), (path, answer.text)


def test_a_customer_with_a_sign_in_of_their_own_gets_nothing_of_another_s(served, gate, scene):
    """Like anyone with no role, they are refused on every route by the first test. These are the lists."""
    scene.address("/v1/questions/{question}")
    gate.task("theirs", actor="nemo").call("email", EMAIL)
    http = served.bearer(person="nemo")
    for path in ("actions", "inbox", "questions", "tasks", "events?cursor=0&lasting=0"):
        said = http.get(f"/v1/{path}").text
        assert ("task-0" in said, "theirs" in said) == (False, path != "questions"), path
