"""Three servers and two workers, on loopback, and the faults that strike them."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.postgres import free_port

APP = "tests.soak.app:gate"


class Cluster:
    def __init__(self, postgres):
        self._postgres, ports = postgres, [free_port() for _ in range(3)]
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        serving = [["serve", APP, "--port", str(port), "--url", self.urls[0]] for port in ports]
        self._commands = [*serving, ["worker", APP], ["worker", APP]]
        self.faults = Counter()

    def _start(self, command):
        env = os.environ | {"SIGNOFF_DB": self._postgres.url, "PYTHONPATH": str(Path(__file__).parents[2])}
        with Path("processes.log").open("ab") as log:
            return subprocess.Popen([sys.executable, "-m", "signoff", *command], env=env, stdout=log, stderr=log)

    def __enter__(self):
        """All at once on an empty database, so they race to migrate it."""
        self._running = list(map(self._start, self._commands))
        return self

    def __exit__(self, *_):
        for process in self._running:
            process.kill()
            process.wait()

    def strike(self, random):
        """Every fifth fault, from the second on, is a crash of PostgreSQL."""
        if self.faults.total() % 5 == 1:
            self.faults["PostgreSQL crashes"] += 1
            self._postgres.stop()
            self._postgres.start()
        else:
            self.faults["SIGKILLs"] += 1
            victim = random.choice(self._running)
            victim.kill()
            victim.wait()
        self.revive()

    def revive(self):
        """As a supervisor would. A process that starts while PostgreSQL is away exits."""
        for index, process in enumerate(self._running):
            if process.poll() is not None:
                self._running[index] = self._start(self._commands[index])
