"""`PYTHON` stands for `sys.executable` in a command, and saves the seconds that importing Signoff takes.

The program runs in a real process, forked from one that has done the imports. It gets the command's arguments, folder,
environment, standard streams and signals, and its exit status is the command's. `-m`, `-c` and a script's path work.

Use `sys.executable` to test start-up itself, Python's options and `PYTHON...` variables, a terminal, a process's id or
group, and the instant of a SIGKILL.
"""

import atexit
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path


def _start():
    here, folder = Path(__file__).parent, Path(tempfile.mkdtemp(prefix="signoff-forked-"))
    atexit.register(shutil.rmtree, folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen(socket.SOMAXCONN)
        command = [sys.executable, "-P", here / "server.py", str(listener.fileno()), folder / "python"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        server = subprocess.Popen(command, pass_fds=[listener.fileno()], **pipes)
    atexit.register(server.__exit__, None, None, None)  # It ends when its input does.
    (folder / "interpreter").symlink_to(sys.executable)  # A first line cannot name a path with a space in it.
    (program := folder / "python").write_text(f"#!{folder}/interpreter -IS\n{(here / 'client.py').read_text()}")
    program.chmod(0o700)
    return str(program)


PYTHON = _start()
