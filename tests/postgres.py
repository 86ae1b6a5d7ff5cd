"""A PostgreSQL server of the tests' own, on loopback, in a temporary folder."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def programs():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).parent
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return installed[-1].parent if installed else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Runs with PostgreSQL's own defaults, so at full durability.

    With `durable=False` the server does not wait for the disk. That changes only what a power cut would
    leave of it, and Signoff's own settings stay as they are.
    """

    def __init__(self, *, durable=True):
        self._options = "" if durable else " -c fsync=off -c full_page_writes=off -c autovacuum=off"
        self.folder = Path(tempfile.mkdtemp(prefix="signoff-postgres-"))
        self.port = free_port()
        self.url = f"postgresql://signoff@127.0.0.1:{self.port}/postgres"
        self.log = self.folder / "log"
        self._names = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)

    def _run(self, program, *args):
        command = [programs() / program, "-D", self.folder / "data", *args]
        subprocess.run(command, check=True, user=self._user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def __enter__(self):
        self._run("initdb", "--auth=trust", "--username=signoff", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=300"
        self._run("pg_ctl", "start", "--wait", "--log", self.log, "-o", options + self._options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def execute(self, sql):
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self):
        """The URL of an empty schema, which is much quicker to make than a database."""
        name = f"test_{next(self._names)}"
        self.execute(f"CREATE SCHEMA {name}")
        return self.url_of(name)

    def url_of(self, schema):
        return f"{self.url}?options=-csearch_path%3D{schema}"

    def schemas(self):
        from tests.schemas import Schemas  # It needs psycopg, which is an extra.

        return Schemas(self)
