"""What `signoff serve` spends on agents that wait for a decision, each on a connection of its own."""

import json
import resource
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse

import psutil

from benchmarks.harness import table
from tests.postgres import free_port

_WATCHED = 10.0


@contextmanager
def _serving(db):
    port = free_port()
    command = [sys.executable, "-m", "signoff", "serve", "--db", db, "--port", str(port), "--rate", "100000"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert b"Signoff is at" in server.stdout.readline()
            yield server, port
        finally:
            server.terminate()


def _load(server, seconds):
    before = sum(server.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(server.cpu_times()[:2]) - before) / seconds


def _at_rest(server, database):
    """Its figures once it has taken in every request, or after two minutes if it never calms down."""
    for _ in range(60):
        if _load(server, 2) < 0.1:
            break
    load, connections = _load(server, _WATCHED), database.connections()
    if connections is None:
        connections = sum(each.path.endswith(".db-wal") for each in server.open_files())
    return server.num_threads(), connections, f"{server.memory_info().rss / 1e6:.0f}", f"{100 * load:.1f}"


def report(database, options):
    from benchmarks.with_signoff import opened

    resource.setrlimit(resource.RLIMIT_NOFILE, (options.waiters + 1000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    db = database.new()
    with opened(db) as (gate, call):
        actions, token = [call() for _ in range(options.waiters)], gate.tokens.create(agent="bot").secret
        gate.tick()
    with _serving(db) as (server, port), ExitStack() as stack:
        rows, sockets = [["0", *_at_rest(server, database)]], []
        for action in actions:
            sockets.append(stack.enter_context(socket.create_connection(("127.0.0.1", port), 120)))
            head = f"Host: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}"
            sockets[-1].sendall(f"GET /v1/actions/{action.id}?wait=600 HTTP/1.1\r\n{head}\r\n\r\n".encode())
        rows.append([f"{options.waiters:,}", *_at_rest(server, database)])
        # Each was really waiting: its answer is a decision that came after the figures were taken.
        with opened(db) as (gate, _):
            for action, connection in zip(actions, sockets, strict=True):
                gate.reject(action.id, by="bob", reason="Measured")
                with HTTPResponse(connection) as response:
                    response.begin()
                    assert json.load(response)["state"] == "rejected"
    table([f"{database.name}, agents waiting", "Threads", "Database connections", "Memory, MB", "CPU, %"], rows)
