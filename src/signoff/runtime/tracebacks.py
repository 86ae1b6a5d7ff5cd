"""Log where a user's code raised. The exception's text may quote an argument, so it is left out of the log."""

import concurrent.futures
import itertools
import logging
import traceback
from pathlib import Path

log = logging.getLogger("signoff.tools")

#: Our own frames, between a call and the user's function.
_OURS = (
    *(Path(__file__).parents[1] / name for name in ("engine", "runtime", "tools")),
    Path(concurrent.futures.__file__).parent,
)


def log_where(what: str, tool: str, error: BaseException) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    if theirs := list(itertools.dropwhile(lambda frame: any(map(Path(frame.filename).is_relative_to, _OURS)), frames)):
        where = "".join(traceback.format_list(theirs)).rstrip()
        log.warning("The %s of %s raised %s:\n%s", what, tool, type(error).__name__, where)
