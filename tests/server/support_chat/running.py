"""examples/support-chat as its launcher runs it, and a stand-in for an OpenAI-compatible endpoint."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect

from tests.forked import PYTHON
from tests.server.browser import press

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
EXAMPLE = ROOT / "examples/support-chat"


def command(state, port=0, inbox_port=0):
    return [PYTHON, EXAMPLE / "start.py", "--state", state, "--port", str(port), "--inbox-port", str(inbox_port)]


class Example:
    def __init__(self, state, launcher):
        self.state, self._launcher = state, launcher
        said = ""
        while "Ctrl-C" not in said:
            line = launcher.stdout.readline()
            assert line, said
            said += line
        self.url, self.link = re.findall(r"http://\S+", said)
        self.inbox = self.link.partition("/welcome")[0]
        self.pids = dict(zip(("The chat", "Signoff"), map(int, re.findall(r"(\d+) \(", said)), strict=True))

    def customer(self, visit, name, **options):
        page = visit(self, None, **options)
        page.get_by_role("button", name=name).click()
        expect(page.locator("#orders li")).to_have_count(3)
        return page

    def supervisor(self, visit):
        page = visit(self, None, self.link)
        press(page, "Sign in as sue")
        return page

    def refunds(self):
        with closing(sqlite3.connect(self.state / "shop.db")) as shop:
            return shop.execute("SELECT order_id, cents FROM refunds WHERE cents > 0 ORDER BY rowid").fetchall()

    def kill(self, *names):
        for name in names:
            os.kill(self.pids[name], signal.SIGKILL)

    def kill_after_the_next_refund(self, *names):
        """See crash.mjs."""
        (self.state / "kill.json").write_text(json.dumps([self.pids[name] for name in names]))

    def await_restarts(self, count):
        for _ in range(count):
            name, pid = re.match(r"(.+) was stopped.* (\d+)", self._launcher.stdout.readline()).groups()
            self.pids[name] = int(pid)


@contextmanager
def started(state, *ports, **env):
    env = {name: value for name, value in os.environ.items() if not name.startswith("CHAT_")} | env
    env["NODE_OPTIONS"] = f"--import={(HERE / 'crash.mjs').as_uri()}"
    with subprocess.Popen(command(state, *ports), env=env, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            yield Example(state, launcher)
        finally:
            launcher.send_signal(signal.SIGINT)
    assert launcher.returncode == 0


class Endpoint(ThreadingHTTPServer):
    """It answers `refund ORDER AMOUNT` with that call, fails on `fail`, and repeats anything else."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Completions)
        self.requests = []
        #: Called once, when the model has a tool's result and has not answered yet.
        self.in_mid_turn = None
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def settings(self):
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return {"CHAT_MODEL_URL": url, "CHAT_MODEL": "stand-in", "CHAT_MODEL_KEY": "not-a-key"}

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
        last = body["messages"][-1]
        if last["role"] == "tool" and (act := self.server.in_mid_turn):
            self.server.in_mid_turn = None
            return act()
        given = json.loads(last["content"])
        words = given.get("customer", "").split()
        if words == ["fail"]:
            return self.send_error(400)
        message = {"content": given.get("customer") or f"It is {given.get('status') or given['ended']['state']}."}
        if words[:1] == ["refund"]:
            function = {"name": "refund", "arguments": json.dumps({"order": words[1], "amount": words[2]})}
            call = {"id": f"call_{len(self.server.requests)}", "type": "function", "function": function}
            message = {"content": None, "tool_calls": [call]}
        reason = "stop" if message["content"] else "tool_calls"
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]}).encode())

    def log_message(self, *_):
        pass
