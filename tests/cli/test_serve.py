import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from signoff import Client, Gate
from signoff.engine.maintenance.address import publish
from tests.cli.conftest import APP
from tests.forked import PYTHON
from tests.server.api.calling import until
from tests.server.served import csrf_in


@contextmanager
def serving(*words):
    """Yields a browser, and once the server has stopped, all that it printed."""
    command = [PYTHON, "-m", "signoff", "serve", *words, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as http:
                assert http.get("/healthz").status_code == 200
                yield http, process.stdout
                process.send_signal(signal.SIGINT)
                assert process.wait(60) == 0
                assert "/welcome/" not in process.stdout.read()
        finally:
            process.kill()


def test_the_first_start_prints_the_admins_invitation_and_later_ones_do_not():
    Path("payments.py").write_text(APP)
    with serving("payments:gate") as (http, printed):
        assert http.base_url.host == "127.0.0.1"
        lines = [printed.readline().strip() for _ in range(4)]
        assert "Tools: pay" in lines
        form = {"csrf": csrf_in(http.get(lines[-1])), "password": "correct horse battery"}
        assert http.post(lines[-1], data=form).status_code == 303
    with serving() as (http, _):
        form |= {"csrf": csrf_in(http.get("/sign-in")), "person": "admin"}
        assert http.post("/sign-in", data=form).status_code == 303


def test_a_start_with_no_url_replaces_a_local_address_and_not_a_public_one():
    for stored, replaced in [("http://127.0.0.1:1", True), ("https://signoff.example.com", False)]:
        with Gate() as gate:
            publish(gate._core, stored)
        with serving() as (http, printed), Gate() as gate:
            assert gate._core.url == (str(http.base_url) if replaced else stored)
            while "/welcome/" not in printed.readline():
                pass


def test_a_proxy_that_is_given_by_name_is_refused(signoff):
    assert "'nginx'" in signoff.run("serve --proxies 10.0.0.0/8,nginx").stderr


def test_a_port_that_is_taken_and_half_an_oidc_setting_are_named(signoff, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in signoff.refuses("cannot_listen", f"serve --port {taken.getsockname()[1]}")
    monkeypatch.setenv("SIGNOFF_OIDC_ISSUER", "https://id.example.com")
    assert "SIGNOFF_OIDC_CLIENT_ID and SIGNOFF_OIDC_CLIENT_SECRET" in signoff.refuses("invalid_oidc", "serve")
    for name, value in {"CLIENT_ID": "a", "CLIENT_SECRET": "b", "DIRECTORIES": "example.com"}.items():
        monkeypatch.setenv(f"SIGNOFF_OIDC_{name}", value)
    assert "'example.com' is not one" in signoff.refuses("invalid_oidc", "serve")


SLOW = """
import time
from pathlib import Path
from signoff import Gate

gate = Gate()

@gate.tool(effects={"external"})
def send() -> str:
    Path("begun").touch()
    while not Path("go").exists():
        time.sleep(0.01)
    return "sent"
"""


def test_on_sigterm_it_stops_listening_and_finishes_the_running_call():
    def refuses():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) != 0

    Path("slow.py").write_text(SLOW)
    command = [sys.executable, "-m", "signoff", "serve", "slow:gate", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, ExitStack() as stack:
        stack.callback(process.kill)
        url, gate = process.stdout.readline().split()[-1], stack.enter_context(Gate())
        client = stack.enter_context(Client(url, gate.tokens.create(agent="bot").secret))
        action = client.task("t", actor="alice").call("send", {})
        gate.people.add("bob", {"approver"})
        gate.approve(action.id, by="bob", plan_hash=action.plan_hash)
        until(Path("begun").exists)
        process.terminate()
        until(refuses)
        Path("go").touch()
        process.wait(60)
        assert gate.action(action.id).result == "sent"
