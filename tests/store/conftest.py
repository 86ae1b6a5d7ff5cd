import subprocess
import textwrap
from contextlib import ExitStack, closing

import pytest

from signoff.store.database import Database
from tests.forked import PYTHON


@pytest.fixture
def store(db):
    with closing(Database(db)) as database:
        yield database


@pytest.fixture
def python():
    """Start a script in a process of its own, with pipes to it."""
    with ExitStack() as stack:

        def start(script, *args):
            command = [PYTHON, "-c", textwrap.dedent(script), *args]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start
