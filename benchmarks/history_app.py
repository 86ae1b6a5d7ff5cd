"""The gate of the worker whose memory is measured."""

import os
from contextlib import ExitStack

from benchmarks.with_signoff import opened

_open = ExitStack()
gate, _ = _open.enter_context(opened(os.environ["SIGNOFF_DB"]))
