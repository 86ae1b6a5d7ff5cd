"""Vercel's AI SDK, in Node. It asks on its output for the tool to be run here, and reaches the gate over HTTP."""

import os
import subprocess
import time
from contextlib import ExitStack

import time_machine

from benchmarks.frameworks import ROOT, Run
from signoff.server import api, run
from signoff.server.app import create_app

COMMAND = ["node", "--no-warnings", "--experimental-strip-types", ROOT / "clients/typescript/test/contender.mjs"]

api.application()  # Built once, before the steps are forked.


def version(_):
    return subprocess.check_output([*COMMAND, "version"], stdin=subprocess.DEVNULL, text=True).strip()


class Agent:
    """It has the comparison's one tool and one call built in."""

    def __init__(self, folder, tools, script, gate=None, **options):
        self._folder, [self._send], self._gate = folder, tools, gate
        #: Called when Node has loaded the stored run, and before it resumes it.
        self.when_loaded = lambda: None

    def _environment(self, stack):
        hatch = time_machine.escape_hatch
        ahead = time.time() - hatch.time.time() if hatch.is_travelling() else 0
        given = {name: value for name, value in os.environ.items() if not name.startswith("SIGNOFF_")}
        if self._gate:
            bound, url = run.listen("127.0.0.1", 0)
            stack.enter_context(run.in_background(create_app(self._gate, url=url, worker=False), bound))
            given |= {"SIGNOFF_URL": url, "SIGNOFF_TOKEN": self._gate.tokens.create(agent="support").secret}
        return given | {"DAYS_LATER": str(round(ahead / 86_400))}

    def _run(self, verb):
        with ExitStack() as stack:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            node = subprocess.Popen([*COMMAND, verb, self._folder], env=self._environment(stack), **pipes)
            for line in stack.enter_context(node).stdout:
                word, *args = line.split()
                if word in ("paused", "done"):
                    return Run(word == "paused" or None, [])
                {"send": self._send, "ready": self.when_loaded}[word](*args)
                print(file=node.stdin, flush=True)
        raise SystemExit(f"Node ended with the status {node.returncode}.")

    def start(self):
        return self._run("start")

    def resume(self):
        return self._run("resume")

    def tamper(self, old, new):
        subprocess.run([*COMMAND, "tamper", self._folder, old, new], stdin=subprocess.DEVNULL, check=True)
