"""Start `signoff serve` and the chat's backend, and start either again if it is killed. Ctrl-C stops both."""

import argparse
import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOST = "127.0.0.1"


def reserve(port: int, option: str) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        why = os.strerror(error.errno) if isinstance(error, OSError) else "There is no such port"
        sys.exit(f'Cannot use port {port}: {why}. Choose another: make support-chat ARGS="{option} NUMBER"')


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def set_up(inbox: str) -> tuple[dict[str, str], str]:
    """The backend's tokens, and the supervisor's sign-in link. Each start replaces those of the last."""
    from signoff.server.auth.links import sign_in_link  # This takes seconds, in which Ctrl-C must already work.

    with runpy.run_path(str(HERE / "gate.py"))["gate"] as gate:
        gate.policies.activate(HERE / "policy.yaml", by="start.py")
        gate.people.add("sue", roles={"supervisor", "operator"})  # An operator can resume a paused chat.
        for token in gate.tokens.list():
            if token.kind in ("agent", "app") and not token.revoked:
                gate.tokens.revoke(token.id)
        tokens = {
            "SIGNOFF_AGENT_TOKEN": gate.tokens.create(agent="support-assistant").secret,
            "SIGNOFF_APP_TOKEN": gate.tokens.create(app="support-chat").secret,
        }
        return tokens, sign_in_link(gate, inbox, "sue")


class Service:
    def __init__(self, name: str, port: int, command: list[str], env: dict[str, str]) -> None:
        self.name, self.port, self._command, self._env = name, port, command, os.environ | env
        self._start()

    def _start(self) -> None:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        self.process = subprocess.Popen(self._command, cwd=HERE, env=self._env, **quiet)

    def keep_running(self) -> None:
        if (status := self.process.poll()) is None:
            return
        if status > 0:
            sys.exit(f"{self.name} stopped with an error.")
        self._start()
        print(f"{self.name} was stopped, and starts again as process {self.process.pid}.", flush=True)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


def run(chat_port: int, inbox_port: int, state: Path) -> None:
    with reserve(chat_port, "--port") as one, reserve(inbox_port, "--inbox-port") as other:
        chat_port, inbox_port = one.getsockname()[1], other.getsockname()[1]
    inbox = f"http://{HOST}:{inbox_port}"
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in [name for name in os.environ if name.startswith("SIGNOFF_")]:  # They are meant for another gate.
        del os.environ[name]
    os.environ["SIGNOFF_DB"] = str(state / "signoff.db")
    tokens, link = set_up(inbox)

    serve = [sys.executable, "-m", "signoff", "serve", "gate:gate", "--port", str(inbox_port)]
    backend = ["node", "--disable-warning=ExperimentalWarning", "src/server.ts"]
    settings = {"SIGNOFF_URL": inbox, "PORT": str(chat_port), "SHOP_DB": str(state / "shop.db"), **tokens}
    with ExitStack() as running:
        running.callback((signoff := Service("Signoff", inbox_port, serve, {})).stop)
        running.callback((chat := Service("The chat", chat_port, backend, settings)).stop)
        announced = False
        while True:
            time.sleep(0.1)
            signoff.keep_running()
            chat.keep_running()
            if not announced and (announced := listens(chat_port) and listens(inbox_port)):
                print(
                    f"Chat, as a customer:     http://{HOST}:{chat_port}\n"
                    f"Inbox, as a supervisor:  {link}\n\n"
                    "The inbox link works once, and each start prints a new one.\n"
                    f"Model: {os.environ.get('CHAT_MODEL') or 'scripted'}. State: {state}. Delete it to start afresh.\n"
                    f"To try a crash: kill -9 {chat.process.pid} (the chat) or {signoff.process.pid} (Signoff).\n"
                    "Ctrl-C stops both.",
                    flush=True,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8480, help="the chat's port; 0 picks a free one (default: 8480)")
    parser.add_argument("--inbox-port", type=int, default=8481, help="Signoff's port (default: 8481)")
    parser.add_argument("--state", type=Path, default=HERE / ".state", help="the folder for the databases")
    options = parser.parse_args()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: sys.exit(0))
    from signoff import SignoffError

    try:
        run(options.port, options.inbox_port, options.state.resolve())
    except (SignoffError, OSError) as error:
        sys.exit(str(error))
