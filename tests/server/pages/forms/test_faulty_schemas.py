"""The card and the edit form of a hosted call whose schema is faulty."""

from tests.integrations.test_hosted import Host
from tests.integrations.test_hosted_schemas import FAULTY
from tests.marks import sqlite_only


@sqlite_only
def test_the_pages_open_and_hide_the_secret(gate, served):
    http = served.signed_in("bob")
    for name in ("int", "required on a property", "null keywords", "wrong shapes", "circular", "draft 3"):
        declared, value = FAULTY[name]
        agent = Host(gate, schema=declared)
        action = agent.call({"x": value, "size": 1, "word": "hunter2hunter2"}, name)
        for address in (f"/actions/{action.id}", f"/actions/{action.id}/edit"):
            page = http.get(address)
            assert page.status_code == 200 and "size" in page.text.lower() and "hunter2" not in page.text, name
